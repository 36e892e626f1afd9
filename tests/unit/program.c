/* The description of a build, and the hashes that name things. */
#include "daemon/queue/wire.h"
#include "tests/unit/unit.h"

static struct hash hash_of(const struct program_spec *spec)
{
    g_autoptr(Program) program = program_new(spec);
    return program_hash(program);
}

/* What a worker builds must have the same cache key as what the coordinator stored. */
static struct hash hash_after_the_wire(const struct program_spec *spec)
{
    g_autoptr(Job) sent = g_new(struct job, 1);
    *sent = (struct job){.definition = hash_text(""),
                         .program = program_new(spec),
                         .attempts = attempts_first(&(struct problem){.test_count = 1})};
    json_auto_t *json = job_to_json(sent);
    json_t *attempts = NULL;
    g_autoptr(Job) received = job_from_json(json, &attempts, NULL);
    assert_non_null(received);
    return program_hash(received->program);
}

static void every_part_of_a_program_counts_and_crosses_the_wire(void **state)
{
    g_autoptr(GBytes) source = g_bytes_new("a\0b", 3), other = g_bytes_new("a\0c", 3),
                      marked = g_bytes_new("\357\273\277a\0b", 6);
    json_auto_t *files = json_pack("{ss ss}", "x.c", "1", "y.c", "2"),
                *swapped = json_pack("{ss ss}", "y.c", "2", "x.c", "1"),
                *changed = json_pack("{ss ss}", "x.c", "1", "y.c", "3");
    const struct program_spec specs[] = {
        {"c", NULL, source},
        {"cpp", NULL, source},
        {"c", NULL, other},
        {"c", "z.c", source},
        {"c", NULL, source, files},
        {"c", NULL, source, changed},
        {"c", "x.c", NULL, files},
        {"c", "y.c", NULL, files},
        {"c", NULL, source, NULL, (char *[]){"-O3", "-g", NULL}},
        {"c", NULL, source, NULL, (char *[]){"-O3 -g", NULL}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        assert_true(g_str_equal(hash_of(&specs[i]).hex, hash_after_the_wire(&specs[i]).hex));
        for (size_t j = 0; j < i; j++)
            assert_false(g_str_equal(hash_of(&specs[i]).hex, hash_of(&specs[j]).hex));
    }
    assert_true(g_str_equal(hash_of(&specs[0]).hex, hash_of(&(struct program_spec){"c", NULL, marked}).hex));
    assert_true(
        g_str_equal(hash_of(&specs[4]).hex, hash_of(&(struct program_spec){"c", NULL, source, swapped}).hex));
}

static void hashes_match_their_standards(void **state)
{
    g_autoptr(GBytes) empty = g_bytes_new("", 0);
    g_autoptr(Program) program = program_new(&(struct program_spec){"python", .source = empty});
    assert_true(g_str_equal(program_source_hash(program).hex, hash_text(HASH_OF_NOTHING).hex));
    assert_true(g_str_equal(hash_text("").hex, HASH_OF_NOTHING));
    /* Test case 2 of RFC 4231. */
    assert_true(g_str_equal(hash_hmac("Jefe", "what do ya want for nothing?").hex,
                            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"));
    g_autofree char *uuid = uuid_random();
    assert_true(g_uuid_string_is_valid(uuid) && uuid[14] == '4');
}

static void base64_may_be_wrapped_or_unpadded_and_nothing_else(void **state)
{
    const char *const cases[][2] = {{"", ""},       {"YQ==", "a"},         {"YQ", "a"},
                                    {"YWI", "ab"},  {"YW\r\nJj\n", "abc"}, {"Y", NULL},
                                    {"YQ!=", NULL}, {"Y-_Q", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) parsed = base64_parse(cases[i][0], strlen(cases[i][0]));
        g_autoptr(GBytes) expected = cases[i][1] ? g_bytes_new(cases[i][1], strlen(cases[i][1])) : NULL;
        assert_true(expected ? parsed && g_bytes_equal(parsed, expected) : !parsed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_part_of_a_program_counts_and_crosses_the_wire),
        cmocka_unit_test(hashes_match_their_standards),
        cmocka_unit_test(base64_may_be_wrapped_or_unpadded_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
