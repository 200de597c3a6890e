#include "collector/code/loop_statements.h"

#include <string.h>

enum { MAX_NESTING = 64 };

typedef struct {
    LoopStatement statement;
    unsigned closer;  /* the depth of brackets at which it ends, or the label that ends it */
    bool needs_while; /* a C `do` */
} OpenLoop;

typedef struct {
    Experiment *experiment;
    Id file;
    uint32_t line;
    LoopStatement directive; /* for the loop that comes next */
    OpenLoop open[MAX_NESTING];
    unsigned open_count;
    /* Of languages with braces: */
    unsigned depth;
    uint32_t ended_line; /* where the last token ended a statement, or 0 */
    bool in_comment, continued;
} Scanner;

/* What is left of a line. */
typedef struct {
    const char *at, *end;
} Text;

static bool is_word_byte(char byte) {
    return g_ascii_isalnum(byte) || byte == '_';
}

static char peek(Text *text) {
    while (text->at < text->end && g_ascii_isspace(*text->at))
        text->at++;
    return text->at < text->end ? *text->at : '\0';
}

static bool take(Text *text, const char *start) {
    size_t length = strlen(start);
    if (g_ascii_tolower(peek(text)) != *start || (size_t)(text->end - text->at) < length ||
        g_ascii_strncasecmp(text->at, start, length) != 0)
        return false;
    text->at += length;
    return true;
}

static bool take_word(Text *text, const char *word) {
    Text rest = *text;
    if (!take(&rest, word) || (rest.at < rest.end && is_word_byte(*rest.at)))
        return false;
    *text = rest;
    return true;
}

/* Passes a word, or else one byte. */
static void skip_token(Text *text) {
    if (text->at < text->end && is_word_byte(*text->at++))
        while (text->at < text->end && is_word_byte(*text->at))
            text->at++;
}

static void read_directive(Scanner *scanner, Text text) {
    if (take_word(&text, "end"))
        return;
    if (!scanner->directive.first_line)
        scanner->directive.first_line = scanner->line;
    while (peek(&text)) {
        if (take_word(&text, "for") || take_word(&text, "do") || take_word(&text, "distribute"))
            scanner->directive.shared = true;
        else
            skip_token(&text);
    }
}

static void open_loop(Scanner *scanner, unsigned closer, bool needs_while) {
    LoopStatement statement = scanner->directive;
    statement.file = scanner->file;
    statement.line = scanner->line;
    statement.first_line = statement.first_line ? statement.first_line : scanner->line;
    if (scanner->open_count < MAX_NESTING)
        scanner->open[scanner->open_count++] = (OpenLoop){statement, closer, needs_while};
}

static OpenLoop *innermost(Scanner *scanner) {
    return scanner->open_count ? &scanner->open[scanner->open_count - 1] : nullptr;
}

static void close_loop(Scanner *scanner, uint32_t line) {
    LoopStatement statement = scanner->open[--scanner->open_count].statement;
    statement.last_line = line;
    experiment_add_loop_statement(scanner->experiment, statement);
}

static unsigned take_label(Text *text) {
    unsigned label = 0;
    for (peek(text); text->at < text->end && g_ascii_isdigit(*text->at); text->at++)
        label = label * 10 + (*text->at - '0');
    return label;
}

/* A comment of fixed form starts with a letter in the first column, and so is never a loop. */
static void scan_fortran_statement(Scanner *scanner, Text text) {
    unsigned label = take_label(&text);
    Text named = text;
    peek(&named);
    skip_token(&named);
    if (take(&named, ":"))
        text = named;

    if (take_word(&text, "do") && peek(&text) != '=' && peek(&text) != '(') {
        open_loop(scanner, take_label(&text), false);
    } else if (label && innermost(scanner) && innermost(scanner)->closer == label) {
        while (innermost(scanner) && innermost(scanner)->closer == label)
            close_loop(scanner, scanner->line);
    } else if (innermost(scanner) && take(&text, "end") && take_word(&text, "do")) {
        close_loop(scanner, scanner->line);
    }
    scanner->directive = (LoopStatement){};
}

static void scan_fortran_line(Scanner *scanner, Text text) {
    if (take(&text, "!$omp") || take(&text, "c$omp")) {
        read_directive(scanner, text);
        return;
    }
    for (const char *end; peek(&text) && *text.at != '!'; text.at = end + 1) {
        for (end = text.at; end < text.end && !strchr(";!'\"", *end);)
            end++;
        scan_fortran_statement(scanner, (Text){text.at, end});
        if (end == text.end || *end != ';')
            break;
    }
}

static void close_ended_loops(Scanner *scanner) {
    for (OpenLoop *loop; (loop = innermost(scanner)); close_loop(scanner, scanner->ended_line))
        if (loop->closer < scanner->depth || (loop->closer == scanner->depth && loop->needs_while))
            break;
}

static void skip_quoted(Text *text, char quote) {
    for (const char *at = text->at; at < text->end; at += *at == '\\' && at + 1 < text->end ? 2 : 1)
        if (*at == quote) {
            text->at = at + 1;
            return;
        } else if (quote == '\'' && at > text->at + 3) {
            return; /* a digit separator, or a Rust lifetime */
        }
    if (quote == '"')
        text->at = text->end;
}

/* Unlike Fortran, these languages tell `Do` from `do`. */
static bool take_keyword(Text *text, const char *word) {
    Text rest = *text;
    if (!take_word(&rest, word) || memcmp(rest.at - strlen(word), word, strlen(word)) != 0)
        return false;
    *text = rest;
    return true;
}

static void scan_token(Scanner *scanner, Text *text) {
    Text ahead = *text;
    bool ended = scanner->ended_line && !take_keyword(&ahead, "else");
    if (ended)
        close_ended_loops(scanner);
    scanner->ended_line = 0;
    OpenLoop *loop = innermost(scanner);
    char byte = peek(text);
    if (ended && loop && loop->needs_while && take_keyword(text, "while")) {
        loop->needs_while = false;
    } else if (take_keyword(text, "for") || take_keyword(text, "while")) {
        open_loop(scanner, scanner->depth, false);
    } else if (take_keyword(text, "do")) {
        open_loop(scanner, scanner->depth, true);
    } else if (take_keyword(text, "loop")) {
        if (peek(text) == '{')
            open_loop(scanner, scanner->depth, false);
    } else {
        skip_token(text);
        scanner->depth += byte == '{' || byte == '(';
        scanner->depth -= (byte == '}' || byte == ')') && scanner->depth;
        if (byte == ';' || byte == '}')
            scanner->ended_line = scanner->line;
        if (byte == '"' || byte == '\'')
            skip_quoted(text, byte);
    }
    scanner->directive = (LoopStatement){};
}

static void scan_braced_line(Scanner *scanner, Text text) {
    if (scanner->continued || (!scanner->in_comment && take(&text, "#"))) {
        if (take_word(&text, "pragma") && take_word(&text, "omp"))
            read_directive(scanner, text);
        scanner->continued = text.at < text.end && text.end[-1] == '\\';
        return;
    }
    while (peek(&text)) {
        if (scanner->in_comment) {
            const char *close = memmem(text.at, text.end - text.at, "*/", 2);
            scanner->in_comment = !close;
            text.at = close ? close + 2 : text.end;
        } else if (take(&text, "//")) {
            return;
        } else if (take(&text, "/*")) {
            scanner->in_comment = true;
        } else {
            scan_token(scanner, &text);
        }
    }
}

void loop_statements_add(Experiment *experiment, Id file, const char *text, size_t size) {
    const char *extension = strrchr(experiment_text(experiment, file), '.');
    bool is_fortran = extension && g_ascii_tolower(extension[1]) == 'f';
    Scanner scanner = {.experiment = experiment, .file = file};
    for (size_t start = 0; start < size;) {
        const char *newline = memchr(text + start, '\n', size - start);
        Text line = {text + start, newline ? newline : text + size};
        start = line.end - text + 1;
        line.end -= line.end > line.at && line.end[-1] == '\r';
        scanner.line++;
        (is_fortran ? scan_fortran_line : scan_braced_line)(&scanner, line);
    }
    if (scanner.ended_line)
        close_ended_loops(&scanner);
}
