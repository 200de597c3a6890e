/* The source that the screen tests show. It is never run, and its lines must stay in place. */
struct {
    long hits, misses;
} tally;
double grid[4096];

void relax(double *row, long count) {
    for (long i = 0; i < count; i++)
        row[i] = row[i] + row[i];
}

void count_hit(void) {
    tally.hits++;
}

void count_miss(void) {
    tally.misses++;
}
