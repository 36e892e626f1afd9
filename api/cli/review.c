/* The commands that look at results and overrule them. */
#include "daemon/rank/review.h"
#include "api/cli/remote.h"
#include "daemon/base/fields.h"

static void print_flags(const json_t *flags)
{
    print_table((const struct column[]){{"flag", "id", STYLE_NUMBER},
                                        {"submission", "submission", STYLE_NUMBER},
                                        {"problem", "problem"},
                                        {"contestant", "contestant"},
                                        {"kind", "kind"},
                                        {"state", "state", STYLE_STATUS},
                                        {"detail", "detail"},
                                        {0}},
                flags);
}

static int show_flag(const struct invocation *invocation)
{
    g_autoptr(GString) path = path_new("/v1/flags/", invocation->words[0], "");
    g_autoptr(GError) error = NULL;
    json_auto_t *flag = remote_send("GET", path, NULL, &error);
    if (!remote_wants_text(invocation, flag))
        return exit_status(error);
    const json_t *runs = json_object_get(flag, "runs");
    print("Run %" PRId64 " of submission %" PRId64 ", %s, %s: %s\n\n", get_integer(flag, "run"),
          get_integer(flag, "submission"), get_text(flag, "kind"), get_text(flag, "state"),
          get_text(flag, "detail"));
    print_table((const struct column[]){{"run", "id", STYLE_NUMBER},
                                        {"test", "test"},
                                        {"verdict", "verdict", STYLE_STATUS},
                                        {"scored", "scored"},
                                        {cycles_title(get_text(json_array_get(runs, 0), "cycles_source")),
                                         "cycles", STYLE_QUANTITY},
                                        {"GHz", "avg_ghz", STYLE_REAL},
                                        {"sibling", "smt_share", STYLE_PERCENT},
                                        {"preempted", "preempted_ns", STYLE_MS},
                                        {"flags", "flags"},
                                        {0}},
                runs);
    return EXIT_SUCCESS;
}

int flags_main(struct invocation *invocation)
{
    static char *state, *problem, *submission, *kind;
    const GOptionEntry options[] = {
        TEXT_OPTION("state", &state, "STATE",
                    "open (the default), replaced, accepted, rerun, voided, pending or all"),
        TEXT_OPTION("problem", &problem, "ID", "Only this problem's"),
        TEXT_OPTION("submission", &submission, "ID", "Only this submission's"),
        TEXT_OPTION("kind", &kind, "KIND", "Only this kind, such as frequency"),
        {0},
    };
    invocation_parse(invocation, &(struct syntax){"[FLAG]", 0, 1, OPTION_JSON}, options);
    if (invocation->count == 1)
        return show_flag(invocation);
    g_autoptr(GString) path = g_string_new("/v1/flags");
    path_add(path, "state", !state ? "open" : g_str_equal(state, "all") ? NULL : state);
    path_add(path, "problem", problem);
    path_add(path, "submission", submission);
    path_add(path, "kind", kind);
    g_autoptr(GError) error = NULL;
    json_auto_t *list = remote_list(path, "flags", &error);
    if (remote_wants_text(invocation, list))
        print_flags(json_object_get(list, "flags"));
    return exit_status(error);
}

int review_main(struct invocation *invocation)
{
    static char *note;
    gboolean whole = false;
    const GOptionEntry options[] = {
        SWITCH_OPTION("submission", &whole, "ID is a submission's: decide all its open flags"),
        TEXT_OPTION("note", &note, "TEXT", "Why"),
        {0},
    };
    invocation_parse(
        invocation,
        &(struct syntax){
            "ID accept|rerun|void", 2, 2, OPTION_JSON,
            "accept keeps the run in the score, rerun makes another in its place, and void drops it."},
        options);
    g_autoptr(GError) error = NULL;
    if (choice_parse("the decision", invocation->words[1], decision_names, &error) < 0)
        invocation_refuse(invocation, "%s", error->message);
    g_autoptr(GString) path =
        path_new(whole ? "/v1/submissions/" : "/v1/flags/", invocation->words[0], "/review");
    json_auto_t *reply = remote_send(
        "POST", path, json_pack("{ss so*}", "decision", invocation->words[1], "note", json_option(note)),
        &error);
    if (remote_wants_text(invocation, reply)) {
        json_auto_t *flags = whole ? json_incref(json_object_get(reply, "flags")) : json_pack("[O]", reply);
        print_flags(flags);
    }
    return exit_status(error);
}

int disqualify_main(struct invocation *invocation)
{
    static char *note;
    gboolean undo = false;
    const GOptionEntry options[] = {
        SWITCH_OPTION("undo", &undo, "Put it back"), TEXT_OPTION("note", &note, "TEXT", "Why"), {0}};
    invocation_parse(invocation, &(struct syntax){"SUBMISSION", 1, 1, OPTION_JSON}, options);
    g_autoptr(GString) path = path_new("/v1/submissions/", invocation->words[0], "/disqualify");
    g_autoptr(GError) error = NULL;
    json_auto_t *reply = remote_send(
        "POST", path, json_pack("{sb so*}", "disqualified", !undo, "note", json_option(note)), &error);
    if (remote_wants_text(invocation, reply))
        print("Submission %" PRId64 " is %s.\n", get_integer(reply, "id"),
              undo ? "reinstated" : "disqualified");
    return exit_status(error);
}
