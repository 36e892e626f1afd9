/* Facts about processors and hosts, from libpfm4 and from made-up copies of /sys. */
#include "counters/ambient.h"
#include "daemon/base/files.h"
#include "daemon/judge/host_checks.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <math.h>
#include <perfmon/pfmlib.h>

#define CPU "sys/devices/system/cpu/"

static uint64_t encode(const char *pmu, const char *event, const char *mask)
{
    g_autofree char *name = g_strdup_printf("%s::%s:%s", pmu, event, mask);
    uint64_t codes[4] = {0};
    pfm_pmu_encode_arg_t encoding = {.codes = codes, .count = G_N_ELEMENTS(codes), .size = sizeof encoding};
    g_setenv("LIBPFM_FORCE_PMU", pmu, true);
    assert_int_equal(pfm_initialize(), PFM_SUCCESS);
    assert_int_equal(pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &encoding), PFM_SUCCESS);
    pfm_terminate();
    return codes[0] & 0xffff;
}

static void the_event_table_agrees_with_libpfm(void **state)
{
#ifndef __x86_64__
    print_message("libpfm4 has Intel's tables only on x86\n");
    skip();
#endif
    static const struct {
        unsigned model;
        const char *pmu, *event, *companion;
    } processors[] = {
        {0x3c, "hsw", "CPU_CLK_THREAD_UNHALTED", "REF_XCLK"},
        {0x4f, "bdw_ep", "CPU_CLK_THREAD_UNHALTED", "REF_XCLK"},
        {0x5e, "skl", "CPU_CLK_THREAD_UNHALTED", "REF_XCLK"},
        {0x55, "skx", "CPU_CLK_THREAD_UNHALTED", "REF_XCLK"},
        {0x6a, "icx", "CPU_CLK_UNHALTED", "REF_XCLK"},
        {0x8f, "spr", "CPU_CLK_UNHALTED", "REF_DISTRIBUTED"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(processors); i++) {
        struct smt_events events = model_smt_events(
            &(struct cpu_model){"GenuineIntel", .family = 6, .model = processors[i].model}, false);
        assert_int_equal(events.one_thread_active,
                         encode(processors[i].pmu, processors[i].event, "ONE_THREAD_ACTIVE"));
        assert_int_equal(events.companion,
                         encode(processors[i].pmu, processors[i].event, processors[i].companion));
        assert_int_equal(events.formula,
                         g_str_equal(processors[i].companion, "REF_XCLK") ? SMT_REF_XCLK : SMT_DISTRIBUTED);
    }
    assert_int_equal(
        model_smt_events(&(struct cpu_model){"GenuineIntel", .family = 6, .model = 0x97}, true).formula,
        SMT_NONE);
    assert_int_equal(
        model_smt_events(&(struct cpu_model){"AuthenticAMD", .family = 6, .model = 0x55}, false).formula,
        SMT_NONE);
}

static void the_shares_follow_from_the_ticks(void **state)
{
    for (int64_t together = 0; together <= 1000; together += 100) {
        int64_t alone = 1000 - together;
        assert_float_equal(model_smt_share(SMT_REF_XCLK, alone, alone + together), (double)together / 1000,
                           1e-6);
        assert_float_equal(model_smt_share(SMT_DISTRIBUTED, alone, alone + together / 2),
                           (double)together / 1000, 1e-6);
    }
    assert_true(model_smt_share(SMT_REF_XCLK, 1001, 1000) == 0);
    assert_true(isnan(model_smt_share(SMT_REF_XCLK, 0, 0)) && isnan(model_smt_share(SMT_NONE, 1, 2)));
}

static void put(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);
    assert_true(g_mkdir_with_parents(folder, 0700) == 0 && g_file_set_contents(path, text, -1, NULL));
}

/* Four cores, where CPU n and n + 4 are siblings. */
static int make_host(void **state)
{
    *state = g_dir_make_tmp(NULL, NULL);
    assert_int_equal(chdir(*state), 0);
    for (int cpu = 0; cpu < 8; cpu++) {
        g_autofree char *path = g_strdup_printf(CPU "cpu%d/topology/thread_siblings_list", cpu),
                        *text = g_strdup_printf("%d,%d\n", cpu % 4, cpu % 4 + 4);
        put(path, text);
    }
    put(CPU "online", "0-7\n");
    return 0;
}

static int remove_host(void **state)
{
    folder_remove(*state);
    g_free(*state);
    return 0;
}

static cpu_set_t cpus(const char *list)
{
    cpu_set_t set;
    assert_int_equal(cores_parse(list, &set), 0);
    return set;
}

static struct core_plan assert_plan(const char *usable, const char *measuring, const char *service)
{
    auto_close int sys = open("sys", O_PATH);
    cpu_set_t given = cpus(usable), expected[] = {cpus(measuring), cpus(service)};
    struct core_plan plan;
    assert_null(cores_plan(sys, &given, NULL, &plan));
    assert_true(CPU_EQUAL(&plan.measuring, &expected[0]) && CPU_EQUAL(&plan.service, &expected[1]));
    return plan;
}

static void cores_are_chosen_with_empty_siblings(void **state)
{
    assert_true(assert_plan("0-7", "1-3", "0,4").siblings_empty);
    assert_false(assert_plan("0,4", "4", "0").siblings_empty);
    assert_true(assert_plan("2", "2", "2").shared);
    put(CPU "isolated", "3,7\n");
    assert_true(assert_plan("0-7", "3", "0-2,4-6").isolated);
}

static void core_types_are_never_mixed(void **state)
{
    put("sys/devices/cpu_core/cpus", "0-1,4-5\n");
    put("sys/devices/cpu_atom/cpus", "2-3,6-7\n");
    assert_plan("0-7", "1", "0,2-4,6-7");
    auto_close int sys = open("sys", O_PATH);
    cpu_set_t usable = cpus("0-7"), wanted = cpus("1-2");
    assert_non_null(strstr(cores_plan(sys, &usable, &wanted, &(struct core_plan){0}), "efficiency"));
}

static void assert_warnings(const struct core_plan *plan, const char *expected)
{
    g_autoptr(GPtrArray) results =
        host_checks_run(&(struct inspection){".", plan, &(struct launcher_hello){.cgroup_version = 2}});
    g_autoptr(GString) checks = g_string_new(NULL);
    for (guint i = 0; i < results->len; i++) {
        const struct host_check *check = results->pdata[i];
        if (check->remedy)
            g_string_append_printf(checks, "%s ", check->name);
    }
    assert_string_equal(checks->str, expected);
}

static void doctor_finds_each_bad_setting(void **state)
{
    static const char *const settings[][3] = {
        {CPU "cpu1/cpufreq/scaling_governor", "powersave\n", "performance\n"},
        {CPU "cpufreq/boost", "1\n", "0\n"},
        {CPU "cpu1/cpufreq/energy_performance_preference", "power\n", "performance\n"},
        {"proc/sys/kernel/nmi_watchdog", "1\n", "0\n"},
        {"sys/kernel/mm/transparent_hugepage/enabled", "[always] madvise never\n",
         "always [madvise] never\n"},
        {CPU "isolated", "\n", "1,5\n"},
    };
    for (size_t good = 0; good < 2; good++) {
        for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
            put(settings[i][0], settings[i][1 + good]);
        struct core_plan plan = assert_plan("0-1,4-5", "1", "0,4");
        assert_warnings(
            &plan, good ? "" : "isolation siblings governor turbo energy_preference watchdog huge_pages ");
    }
}

static void the_siblings_busy_time_and_throttling_are_read(void **state)
{
    put(CPU "cpu1/thermal_throttle/core_throttle_count", "7\n");
    auto_close int sys = open("sys", O_PATH);
    struct ambient_source source = ambient_open(sys, 1);
    put("stat", "cpu  9 9 9 9 9\ncpu1 0 0 0 0 0\ncpu5 10 0 0 100 0\nintr 1\n");
    struct ambient before = ambient_read(&source, "stat");
    put("stat", "cpu  9 9 9 9 9\ncpu1 100 0 0 0 0\ncpu5 70 0 0 140 0\nintr 1\n");
    struct ambient after = ambient_read(&source, "stat");
    after.at_ns = before.at_ns + 1000000000;
    assert_float_equal(ambient_sibling_share(&source, &before, &after), 0.6, 0.011);
    assert_int_equal(after.throttle_events, 7);
    ambient_close(&source);
}

static void amd_pstate_is_named_where_it_keeps_boost_on(void **state)
{
    put(CPU "isolated", "1,5\n");
    put(CPU "amd_pstate/status", "active\n");
    struct core_plan plan = assert_plan("0-1,4-5", "1", "0,4");
    assert_warnings(&plan, "turbo ");
    put(CPU "cpu1/cpufreq/boost", "0\n");
    assert_warnings(&plan, "");
}

static struct cpu_model read_model(void)
{
    struct cpu_model model;
    assert_int_equal(model_read(AT_FDCWD, 0, &model), 0);
    return model;
}

static void an_arm_guest_is_known_by_its_firmware(void **state)
{
    put("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU variant\t: 0x1\nCPU part\t: 0xd40\n");
    assert_string_equal(read_model().name, "Arm Neoverse V1");
    assert_false(read_model().virtual_machine);
    put("sys/firmware/dmi/entries/0-0/raw", "x\x18xxxxxxxxxxxxxxxxx\x0c");
    assert_false(read_model().virtual_machine);
    put("sys/firmware/dmi/entries/0-0/raw", "x\x18xxxxxxxxxxxxxxxxx\x1c");
    assert_true(read_model().virtual_machine);
    put("sys/firmware/dmi/entries/0-0/raw", "");
    put("sys/class/dmi/id/sys_vendor", "Amazon EC2\n");
    put("sys/class/dmi/id/product_name", "c7g.large\n");
    assert_true(read_model().virtual_machine);
    put("sys/class/dmi/id/product_name", "c7g.metal\n");
    assert_false(read_model().virtual_machine);
}

#define on_host(test) cmocka_unit_test_setup_teardown(test, make_host, remove_host)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_event_table_agrees_with_libpfm),
        cmocka_unit_test(the_shares_follow_from_the_ticks),
        on_host(cores_are_chosen_with_empty_siblings),
        on_host(core_types_are_never_mixed),
        on_host(doctor_finds_each_bad_setting),
        on_host(amd_pstate_is_named_where_it_keeps_boost_on),
        on_host(an_arm_guest_is_known_by_its_firmware),
        on_host(the_siblings_busy_time_and_throttling_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
