#include "collector/preload/inbox.h"

#include "tests/support/test.h"

static const TrayShape shapes[TRAY_COUNT] = {{64, 64}, {128, 64}};

static Mailbox *new_mailbox(void) {
    return g_aligned_alloc0(1, sizeof(Mailbox) + inbox_room_bytes(shapes), alignof(Mailbox));
}

static uint8_t *state_of(Mailbox *mailbox, int tray, int slot) {
    return (uint8_t *)mailbox + mailbox->trays[tray].states_offset + slot;
}

static void put(Mailbox *mailbox, int tray, int slot, Message message, SlotState state) {
    const Tray *shape = &mailbox->trays[tray];
    *(Message *)((char *)mailbox + shape->slots_offset + slot * shape->slot_bytes) = message;
    *state_of(mailbox, tray, slot) = state;
}

TEST(letters_come_by_time_and_pass_an_unfinished_one) {
    Mailbox *mailbox = new_mailbox();
    Inbox *inbox = inbox_new(mailbox, shapes);
    put(mailbox, 0, 0, (Message){.time_ns = 10}, SLOT_BUSY);
    put(mailbox, 0, 1, (Message){.time_ns = 40}, SLOT_READY);
    put(mailbox, 1, 63, (Message){.time_ns = 20}, SLOT_READY);
    inbox_collect(inbox);
    Letter letter;
    assert_true(inbox_take(inbox, 30, &letter));
    assert_int_equal(letter.header.time_ns, 20);
    assert_int_equal(*state_of(mailbox, 1, 63), SLOT_BUSY);
    inbox_release(inbox, &letter);
    assert_int_equal(*state_of(mailbox, 1, 63), SLOT_FREE);
    assert_false(inbox_take(inbox, 30, &letter));

    *state_of(mailbox, 0, 0) = SLOT_READY;
    inbox_collect(inbox);
    assert_int_equal(inbox_peek(inbox, 0)->header.time_ns, 10);
    assert_int_equal(inbox_peek(inbox, 1)->header.time_ns, 40);
    assert_null(inbox_peek(inbox, 2));
    inbox_free(inbox);
    g_aligned_free(mailbox);
}

TEST(a_program_that_scribbles_cannot_lead_the_collector_out_of_a_slot) {
    Mailbox *mailbox = new_mailbox();
    Inbox *inbox = inbox_new(mailbox, shapes);
    put(mailbox, 0, 5, (Message){.size = UINT32_MAX, .state_offset = UINT64_MAX / 2}, SLOT_READY);
    uint8_t *slot_state = state_of(mailbox, 0, 5);
    memset(mailbox, 0xff, sizeof *mailbox);
    inbox_collect(inbox);
    Letter letter;
    assert_true(inbox_take(inbox, 0, &letter));
    assert_int_equal(letter.header.size, 64);
    inbox_release(inbox, &letter);
    assert_int_equal(*slot_state, SLOT_FREE);
    inbox_free(inbox);
    g_aligned_free(mailbox);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(letters_come_by_time_and_pass_an_unfinished_one),
        cmocka_unit_test(a_program_that_scribbles_cannot_lead_the_collector_out_of_a_slot),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
