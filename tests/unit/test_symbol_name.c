#include <glib.h>

#include "collector/binary/symbol_name.h"
#include "tests/support/test.h"

TEST(symbols_get_their_source_names) {
    static const char *const cases[][2] = {
        {"main", "main"},
        {"pthread_mutex_lock@@GLIBC_2.2.5", "pthread_mutex_lock"},
        {"__GI___tunables_init", "__tunables_init"},
        {"solve.constprop.0.isra.0", "solve"},
        {"_ZN3app1S4walkEPNS0_22_ZN3app1S4walkEi.FrameE.actor.cold",
         "app::S::walk(int) [clone .actor]"},
        {"_Z3genP13_Z3genv.Frame.destroy", "gen() [clone .destroy]"},
        {"_Z3genP14_Z3genv.Frame.actor", "_Z3genP14_Z3genv.Frame.actor"},
        {"solve.part.0.cold", "solve"},
        {"solve.lto_priv.1", "solve"},
        {"count.12", "count"},
        {"_ZN4Grid4fillEd.cold", "Grid::fill(double)"},
        {"_Z3sumIlET_S0_", "sum<long>(long)"},
        {"_ZL4stepi.llvm.8812", "step(int)"},
        {"_Z5solvev._omp_fn.3", "solve()"},
        {"solve.omp_outlined_debug__", "solve"},
        {".omp_outlined..2", ""},
        {"__grid_MOD_relax._omp_fn.0", "grid::relax"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_ZN34_$LT$a..part..B$u20$as$u20$c.D$GT$1f17h0123456789abcdefE", "<a::part::B as c.D>::f"},
        {"_RNvCs1234_4demo4main", "demo::main"},
        {"main.(*Server).partition", "main.(*Server).partition"},
        {"_Znonsense", "_Znonsense"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = symbol_source_name(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

TEST(parts_and_outlined_bodies_are_recognised) {
    assert_int_equal(symbol_traits("solve.coldest"), 0);
    assert_int_equal(symbol_traits("solve._omp_fn.0.cold"), SYMBOL_OUTLINED | SYMBOL_COLD);
    assert_int_equal(symbol_traits(".omp_outlined._debug__.1"), SYMBOL_OUTLINED | SYMBOL_TWIN);
    g_autofree char *hot = symbol_hot_part("solve.part.0.cold.2");
    assert_string_equal(hot, "solve.part.0");
    assert_null(symbol_hot_part("solve.part.0"));
}

TEST(a_name_of_many_parts_does_not_overflow_the_stack) {
    g_autoptr(GString) symbol = g_string_new("_Z1f");
    for (int i = 0; i < 100000; i++)
        g_string_append_c(symbol, 'P');
    g_autofree char *name = symbol_source_name(g_string_append_c(symbol, 'i')->str);
    assert_true(g_str_has_prefix(name, "f(") || g_str_equal(name, symbol->str));
}

/* Each parameter is a pair of the one before. */
TEST(a_name_that_grows_exponentially_is_cut) {
    g_autoptr(GString) symbol = g_string_new("_Z1f1PIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        g_string_append_printf(symbol, "S_IS%c_S%c_E", *digit, *digit);
    g_autofree char *name = symbol_source_name(symbol->str);
    assert_true(g_str_has_prefix(name, "f(P<int, int>, P<P<int, int>, P<int, int> >"));
    assert_in_range(strlen(name), 1000, 1 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_get_their_source_names),
        cmocka_unit_test(parts_and_outlined_bodies_are_recognised),
        cmocka_unit_test(a_name_of_many_parts_does_not_overflow_the_stack),
        cmocka_unit_test(a_name_that_grows_exponentially_is_cut),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
