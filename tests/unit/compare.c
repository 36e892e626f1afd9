/* The streaming checker against a plain one, on seeded texts that straddle its buffers. */
#include "daemon/problem/compare.h"

#include "daemon/base/files.h"
#include "tests/unit/unit.h"

static bool accepts(const char *output, const char *answer, const char *flags)
{
    g_auto(GStrv) words = g_strsplit(flags ? flags : "", " ", -1);
    struct token_rules rules;
    assert_true(token_rules_parse((const char *const *)words, &rules, NULL));
    auto_close int a = file_in_memory(output, strlen(output), NULL),
                   b = file_in_memory(answer, strlen(answer), NULL);
    char difference[DIFFERENCE_MAX];
    return (flags ? tokens_compare(a, b, &rules, difference) : lines_compare(a, b, difference)) ==
           COMPARISON_SAME;
}

static void known_cases(void **state)
{
    static const struct {
        const char *output, *answer, *flags;
        bool same;
    } cases[] = {
        {"", " \n", "", true},
        {"1 2", "12", "", false},
        {"1", "1 2", "", false},
        {"1 2", "1", "", false},
        {"1.0", "1", "", false},
        {"1e0", "1", "float_tolerance 0", true},
        {"1000.5", "1000", "float_relative_tolerance 1e-3", true},
        {"1000.5", "1000", "float_absolute_tolerance 1e-3", false},
        {"0.0001", "0", "float_relative_tolerance 1e-3", false},
        {"nan", "1", "float_tolerance 9", false},
        {"0x1", "1", "float_tolerance 9", false},
        {"1e999", "1", "float_tolerance 9", false},
        {"1x", "1", "float_tolerance 9", false},
        {"NaN", "nan", "float_tolerance 9", true},
        {"a", "a\n", "space_change_sensitive", false},
        {"a \r\nb\n\n", "a\nb", NULL, true},
        {" a", "a", NULL, false},
        {"a\n\nb", "a\nb", NULL, false},
        {"a b", "a  b", NULL, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (accepts(cases[i].output, cases[i].answer, cases[i].flags) != cases[i].same)
            fail_msg("'%s' against '%s'", cases[i].output, cases[i].answer);
}

static char *plain_form(const char *text)
{
    GString *form = g_string_new(NULL);
    for (const char *at = text; *at; at++)
        if (!g_ascii_isspace(*at))
            g_string_append_len(g_string_append(form, at == text || g_ascii_isspace(at[-1]) ? " " : ""),
                                &(char){g_ascii_tolower(*at)}, 1);
    return g_string_free(form, false);
}

static void random_texts(void **state)
{
    static const char alphabet[] = "aAb1  \n\t";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int same = 0;
    for (int round = 0; round < 600; round++) {
        g_autoptr(GString) answer = g_string_new(NULL);
        for (int size = round % 3 * 32768 + g_rand_int_range(random, 1, 20); size > 0; size--)
            g_string_append_c(answer, alphabet[g_rand_int_range(random, 0, round % 5 ? 8 : 4)]);
        g_autoptr(GString) output = g_string_new(answer->str);
        gssize at = g_rand_int_range(random, MAX((int)answer->len - 30, 0), (int)answer->len);
        g_string_insert_len(g_string_erase(output, at, g_rand_boolean(random)), at,
                            &alphabet[g_rand_int_range(random, 0, 8)], 1);
        g_autofree char *a = plain_form(output->str), *b = plain_form(answer->str);
        assert_int_equal(accepts(output->str, answer->str, ""), g_str_equal(a, b));
        assert_int_equal(accepts(output->str, answer->str, "case_sensitive space_change_sensitive"),
                         g_string_equal(output, answer));
        same += g_str_equal(a, b);
    }
    assert_in_range(same, 100, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(known_cases), cmocka_unit_test(random_texts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
