import { get, getAll, post } from "./api.js";
import {
  badge,
  button,
  estimatedBadge,
  facts,
  faint,
  filters,
  fixed,
  flagBadges,
  h,
  link,
  margin,
  mebibytes,
  milliseconds,
  moment,
  pager,
  percent,
  quantity,
  statusBadge,
  table,
  whole,
} from "./dom.js";
import { scatter } from "./plot.js";

/** @typedef {import("./api.js").Json} Json */
/** @typedef {import("./dom.js").View} View */
/** @typedef {import("./dom.js").Place} Place */
/** @typedef {import("./dom.js").Content} Content */

/** @param {Json} submission @returns {import("./dom.js").Piece[]} */
const outcome = (submission) => [
  submission.verdict && statusBadge(submission.verdict),
  submission.status !== "done" && badge(submission.status),
  submission.stale && badge("stale", "warn", "The problem has changed since."),
  submission.disqualified && badge("disqualified", "bad"),
];

/** @type {View} */
export const submissions = {
  load: (place) => get("/submissions", place.query),
  draw: (page, place) => [
    h(
      "h1",
      {},
      "Submissions ",
      estimatedBadge(
        page.submissions.find((/** @type {Json} */ row) => row.score?.cycles_source === "estimated")?.score
          .cycles_source,
      ),
    ),
    filters(place, ["problem", "contestant"]),
    table(
      [
        ["Id", (row) => link(`/submissions/${row.id}`, row.id)],
        ["Problem", (row) => row.problem && link(`/problems/${row.problem}`, row.problem)],
        ["Contestant", (row) => row.contestant, "text"],
        ["Language", (row) => row.language, "wide"],
        ["Verdict", outcome],
        ["Cycles", (row) => quantity(row.score?.cycles), "number"],
        ["Flags", (row) => flagBadges(row.flags), "text wide"],
        ["Sent", (row) => moment(row.created_at), "wide"],
      ],
      page.submissions,
      "No submission is here yet.",
    ),
    pager(place, page),
  ],
};

/** @type {[string, string, (value: any) => Content][]} */
const COUNTERS = [
  ["Verdict", "verdict", statusBadge],
  ["Scored", "scored", (scored) => (scored ? "yes" : "no")],
  ["Conditions", "conditions", (text) => text.replace("_", " ")],
  ["Flags", "flags", flagBadges],
  ["Cycles", "cycles", whole],
  ["Kernel cycles", "kernel_cycles", whole],
  ["Reference cycles", "ref_cycles", whole],
  ["Instructions", "instructions", whole],
  ["Branches", "branches", whole],
  ["Branch misses", "branch_misses", whole],
  ["Cache references", "cache_references", whole],
  ["Cache misses", "cache_misses", whole],
  ["One thread active", "one_thread_active", whole],
  ["Average GHz", "avg_ghz", fixed],
  ["Sibling busy", "smt_share", percent],
  ["Memory latency, ns", "memory_latency_ns", fixed],
  ["Task-clock", "task_clock_ns", milliseconds],
  ["User time", "user_ns", milliseconds],
  ["System time", "system_ns", milliseconds],
  ["Wall time", "wall_ns", milliseconds],
  ["Preempted", "preempted_ns", milliseconds],
  ["Stolen", "steal_ns", milliseconds],
  ["Peak memory", "peak_memory_bytes", mebibytes],
  ["Page faults", "page_faults", whole],
  ["Context switches", "context_switches", whole],
  ["Migrations", "migrations", whole],
  ["Machine", "machine", String],
  ["Core", "core", whole],
];

/** One test's repeats. @param {Json[]} runs @returns {HTMLElement[]} */
export function repeatPlots(runs) {
  const points = (/** @type {string} */ key) =>
    runs.map((run) => ({
      x: run[key],
      y: run.cycles,
      flagged: run.flags.length > 0,
      hollow: !run.scored,
      title: `run ${run.id} ${run.flags.join(", ")}`,
    }));
  const cycles = runs[0].cycles_source === "estimated" ? "Estimated cycles" : "Cycles";
  return [
    h(
      "div",
      { class: "columns" },
      scatter(`${cycles} against average GHz`, points("avg_ghz"), fixed, quantity, 0.1),
      scatter(`${cycles} against the sibling's busy share`, points("smt_share"), percent, quantity, 0.1),
    ),
    faint("A triangle is a flagged run. A hollow mark is not in the score."),
  ];
}

/** @param {Json[]} runs @returns {Json[]} */
function byTest(runs) {
  /** @type {Map<string, Json[]>} */
  const groups = new Map(runs.map((run) => [run.test, []]));
  for (const run of runs) groups.get(run.test)?.push(run);
  return [...groups].map(([name, own]) => {
    const cycles = own
      .filter((run) => run.scored)
      .map((run) => run.cycles)
      .sort((a, b) => a - b);
    const middle = (cycles[cycles.length >> 1] + cycles[(cycles.length - 1) >> 1]) / 2;
    return { name, runs: own, last: own[own.length - 1], cycles: cycles.length ? middle : null };
  });
}

/** @param {string} title @param {string | null | undefined} text @returns {import("./dom.js").Piece[]} */
const listing = (title, text) => (text ? [h("h2", {}, title), h("pre", { tabindex: 0 }, text)] : []);

/** @param {Json[]} runs @param {Place} place @param {string} key of the query, which names the chosen test @returns {Content[]} */
function drawTests(runs, place, key) {
  const tests = byTest(runs);
  const chosen =
    tests.find((test) => test.name === place.query[key]) ??
    tests.find((test) => test.last.verdict !== "AC") ??
    tests.reduce((most, test) => (test.cycles > most.cycles ? test : most), tests[0]);
  const list = table(
    [
      ["Test", (test) => link(place.path, test.name, { ...place.query, [key]: test.name }), "text"],
      ["Verdict", (test) => statusBadge(test.last.verdict)],
      ["Cycles", (test) => quantity(test.cycles), "number"],
      ["Runs", (test) => test.runs.length, "number"],
      [
        "Reason",
        (test) => [test.last.reason, test.last.checker_message && `: ${test.last.checker_message}`],
        "text",
      ],
    ],
    tests,
    place.role === "submitter"
      ? "No sample test has been run. Runs on secret tests are for graders."
      : "No test has been run.",
    (test) => test === chosen && "marked",
  );
  list.classList.add("tall");
  if (!chosen) return [h("h2", {}, "Tests"), list];
  /** @param {Json} run @returns {import("./dom.js").Column} */
  const column = (run) => [`Run ${run.id}`, (counter) => counter[2](run[counter[1]]), "number"];
  const kept = chosen.runs.filter((/** @type {Json} */ run) => run.output !== null).pop();
  return [
    h("h2", {}, "Tests"),
    list,
    h("h2", {}, `Repeats of ${chosen.name}`),
    repeatPlots(chosen.runs),
    table([["", (counter) => counter[0]], ...chosen.runs.map(column)], COUNTERS, ""),
    listing("Output", kept?.output),
    listing("Standard error", kept?.errors),
  ];
}

/** @param {string} id @param {Place} place @returns {Promise<Json>} */
async function loadSubmission(id, place) {
  const path = `/submissions/${id}`,
    submission = await get(path);
  const [runs, source, history] = await Promise.all([
    getAll(`${path}/runs`, "runs"),
    get(`${path}/source`).catch((error) => (error.status === 403 ? {} : Promise.reject(error))),
    place.role === "submitter" ? null : get(`${path}/history`),
  ]);
  return { submission, runs, source, history };
}

/** @param {Json} history @returns {Content[]} */
const drawHistory = (history) => [
  history.judgings.length > 1 && [
    h("h2", {}, "Judgings"),
    table(
      [
        ["When", (row) => moment(row.created_at)],
        ["Kind", (row) => row.kind],
        ["Revision", (row) => row.revision, "number"],
        ["Verdict", outcome],
        ["Cycles", (row) => quantity(row.score?.cycles), "number"],
      ],
      history.judgings,
      "",
    ),
  ],
  history.reviews.length > 0 && [
    h("h2", {}, "Decisions"),
    table(
      [
        ["When", (row) => moment(row.at)],
        ["By", (row) => row.by, "text"],
        ["Decision", (row) => row.decision],
        ["Note", (row) => row.note, "text"],
      ],
      history.reviews,
      "",
    ),
  ],
];

/** @param {Json} data @param {Place} place @param {string} key @returns {Content[]} */
function drawSubmission({ submission, runs, source, history }, place, key) {
  const { id, score } = submission;
  return [
    h(
      "h1",
      {},
      link(`/submissions/${id}`, `Submission ${id}`),
      " ",
      outcome(submission),
      estimatedBadge(score?.cycles_source),
    ),
    h(
      "p",
      {},
      submission.reason ?? submission.waiting_for,
      flagBadges(submission.flags),
      submission.flags.length > 0 && history && link("/review", "Review", { submission: id }),
    ),
    facts({
      Problem: submission.problem && link(`/problems/${submission.problem}`, submission.problem),
      Contestant: submission.contestant,
      Cycles: `${quantity(score?.cycles)} ${score?.rank_by === "cycles" ? margin(score) : ""}`,
      "Task-clock": milliseconds(score?.task_clock_ns),
      "Average GHz": fixed(score?.avg_ghz),
      "Peak memory": mebibytes(score?.peak_memory_bytes),
      Language: submission.language,
      Toolchain: submission.toolchain,
      Sent: moment(submission.created_at),
    }),
    ...drawTests(runs, place, key),
    listing("Compiler", submission.compile_output),
    listing("Source", source.source),
    ...(history ? drawHistory(history) : []),
  ];
}

/** @param {Json} submission @param {Place} place @returns {HTMLElement} */
function actions({ id, disqualified }, place) {
  const other = /** @type {HTMLInputElement} */ (
    h("input", {
      name: "other",
      placeholder: "another id",
      "aria-label": "another submission",
      size: 9,
      required: true,
      pattern: "[0-9]+",
    })
  );
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.hash = `/compare/${id}/${other.value}`;
  };
  return h(
    "form",
    { class: "bar", submit },
    other,
    h("button", {}, "Compare"),
    place.role === "admin" && [
      button("Rejudge", () => place.act(() => post("/rejudges", { submission: id }))),
      button(disqualified ? "Reinstate" : "Disqualify", () =>
        place.act(() => post(`/submissions/${id}/disqualify`, { disqualified: !disqualified })),
      ),
    ],
  );
}

/** @type {View} */
export const submission = {
  load: (place) => loadSubmission(place.ids[0], place),
  settled: (data) => data.submission.status === "done",
  draw(data, place) {
    const [title, ...rest] = drawSubmission(data, place, "test");
    return [title, actions(data.submission, place), ...rest];
  },
};

/** @type {View} */
export const comparison = {
  load: async (place) => ({ sides: await Promise.all(place.ids.map((id) => loadSubmission(id, place))) }),
  settled: ({ sides }) => sides.every((/** @type {Json} */ side) => side.submission.status === "done"),
  draw({ sides }, place) {
    const [fast, slow] = [sides[0].submission, sides[1].submission].sort(
      (a, b) => a.score?.value - b.score?.value,
    );
    const alike =
      fast.score &&
      slow.score &&
      ["problem", "revision", "machine_class", "method"].every((key) => fast[key] === slow[key]);
    return [
      h(
        "p",
        { class: "card" },
        !alike
          ? "These two have no scores on the same tests and machine to compare."
          : slow.score.low <= fast.score.high
            ? "Their intervals overlap."
            : `Submission ${fast.id} is ${fixed(slow.score.low / fast.score.high)} to ${fixed(slow.score.high / fast.score.low)} times as fast as submission ${slow.id}.`,
      ),
      h(
        "div",
        { class: "columns" },
        ["left", "right"].map((key, index) => h("section", {}, ...drawSubmission(sides[index], place, key))),
      ),
    ];
  },
};
