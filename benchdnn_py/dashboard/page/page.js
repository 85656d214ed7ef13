// In order of urgency.
const STATES = {
  failing: "Failing", stopped: "Now skipped", slower: "Slower", suspect: "Slower in one run",
  faster: "Faster", steady: "Steady", skipped: "Skipped",
};
const ATTENTION = ["failing", "stopped", "slower", "suspect"];
const PAGE_ROWS = 100;
const histories = {}; // filled by the scripts under history/

function describe(context, names) {
  const plain = ["cpu", "host", "isa", "variant", "dispatch", "omp_env"];
  const shown = (name) => (plain.includes(name) ? context[name] : `${name.replace("_", " ")} ${context[name]}`);
  return names.filter((name) => context[name]).map(shown).join(" · ");
}
const FACTS = [
  "host", "cpu", "isa", "threads", "mode", "variant", "cold_cache", "dispatch", "affinity", "governor", "omp_env",
];
const varying = FACTS.filter((name) => new Set(data.contexts.map((context) => context[name])).size > 1);
const contexts = data.contexts.map((context) => ({ brief: describe(context, varying), full: describe(context, FACTS), run: 0 }));

data.series.forEach((row, id) => {
  const context = contexts[row.context];
  context.run = Math.max(context.run, row.run);
  row.id = id;
  row.link = encodeURIComponent([row.problem, row.layer, context.full].join("|")); // outlasts a rebuild, unlike the id
  row.text = [row.problem, row.name, row.layer, row.impl, row.status, row.reason, context.full].join(" ").toLowerCase();
});

const urgency = (row) => Object.keys(STATES).indexOf(row.state);
const byUrgency = (a, b) => urgency(a) - urgency(b) || (b.since ?? 0) - (a.since ?? 0) || (b.ratio ?? 1) - (a.ratio ?? 1);
const badge = (kind, text) => html("span", { class: `badge ${kind}` }, text);

function problemCell(row) {
  const stale = row.run < contexts[row.context].run && `last run ${runName(row.run)}`;
  const notes = [row.name, row.layer, contexts[row.context].brief, stale, row.reason].filter(Boolean);
  return [html("a", { href: `#${row.link}` }, row.problem), html("small", {}, notes.join(" · "))];
}
const COLUMNS = [
  { title: "State", key: urgency, cell: (row) => [badge(row.state, STATES[row.state])] },
  { title: "Problem", kind: "problem mono", key: (row) => row.problem, cell: problemCell },
  { title: "Since", kind: "short", key: (row) => row.since, cell: (row) => [row.since == null ? "" : runName(row.since)] },
  { title: "Change", kind: "number", key: (row) => row.ratio, cell: (row) => [row.ratio ? percent(row.ratio) : ""] },
  { title: "Median", kind: "number", key: (row) => row.ms, cell: (row) => [duration(row.ms)] },
  { title: "GFLOP/s", kind: "number", key: (row) => row.gflops, cell: (row) => [row.gflops?.toFixed(1) ?? ""] },
  { title: "Recent runs", key: (row) => row.run, cell: (row) => [sparkline(row.spark)] },
  { title: "Kernel", kind: "short mono", key: (row) => row.impl, cell: (row) => [row.impl] },
];

const ranked = [...data.series].sort(byUrgency);
const needsAttention = ATTENTION.includes(ranked[0].state);
const view = { filter: needsAttention ? "attention" : "all", column: 0, direction: 1, limit: PAGE_ROWS, chosen: null };
const passes = (row, filter) =>
  filter === "all" || filter === row.state || (filter === "attention" && ATTENTION.includes(row.state));

function update(changes) {
  Object.assign(view, { limit: PAGE_ROWS }, changes);
  const words = $("#search").value.toLowerCase().split(/\s+/), context = $("#context").value;
  const found = ranked.filter(
    (row) => (context === "" || row.context === Number(context)) && words.every((word) => row.text.includes(word)),
  );
  drawStates(found);
  drawTable(found.filter((row) => passes(row, view.filter)));
}

function drawStates(rows) {
  const filters = Object.entries({ attention: "Need attention", ...STATES, all: "All series" });
  const always = ["attention", "failing", "slower", "faster", "all"];
  const used = filters.filter(([filter]) => always.includes(filter) || ranked.some((row) => row.state === filter));
  $("#states").replaceChildren(...used.map(([filter, title]) => {
    const count = rows.filter((row) => passes(row, filter)).length;
    const attributes = { class: count ? filter : "zero", "data-filter": filter, "aria-pressed": filter === view.filter };
    const button = html("button", attributes, html("b", {}, count.toLocaleString("en")), title);
    button.onclick = () => update({ filter });
    return button;
  }));
}

function drawTable(rows) {
  const { key } = COLUMNS[view.column];
  rows.sort((first, second) => {
    const [a, b] = [key(first), key(second)];
    return (a == null) - (b == null) || view.direction * ((a > b) - (a < b));
  });
  $("thead tr").replaceChildren(...COLUMNS.map(({ title, kind }, column) => {
    const button = html("button", {}, title), isSorted = column === view.column;
    button.onclick = () => update({ column, direction: isSorted ? -view.direction : 1 });
    const order = !isSorted ? "none" : view.direction > 0 ? "ascending" : "descending";
    return html("th", { class: kind === "number" ? kind : "", "aria-sort": order }, button);
  }));
  $("tbody").replaceChildren(...rows.slice(0, view.limit).map((row) => {
    const cells = COLUMNS.map(({ kind, cell }) => html("td", { class: kind ?? "" }, ...cell(row)));
    const line = html("tr", { class: row === view.chosen ? "chosen" : "" }, ...cells);
    line.onclick = () => {
      location.hash = row.link;
      $("#detail").scrollIntoView({ block: "nearest" });
    };
    return line;
  }));
  $("#count").textContent = rows.length ? `${Math.min(view.limit, rows.length)} of ${rows.length} series` : "Nothing matches.";
  $("#more").hidden = rows.length <= view.limit;
}

async function historyOf(row) {
  const file = Math.floor(row.id / data.seriesAFile);
  if (!histories[file]) {
    await new Promise((onload, onerror) => {
      const script = html("script", { src: `history/series-${file}.js?${data.built}` });
      document.head.append(Object.assign(script, { onload, onerror }));
    });
  }
  return histories[file][row.id % data.seriesAFile];
}

function events(series) {
  const step = ([at, ratio]) => [at, ratio > 1 ? "slower" : "faster", percent(ratio), `after ${runName(series.runs[at - 1])}`];
  return [
    ...series.steps.map(step),
    ...kernelChanges(series).map(([at, from, to]) => [at, "kernel", "◆ kernel", `${from} → ${to}`]),
    ...series.status.slice(1).map(([at, status]) => [at, FAILING.includes(status) ? "failing" : "steady", status, ""]),
  ].sort((a, b) => b[0] - a[0]);
}

async function drawDetail() {
  const row = view.chosen;
  $("#detail").hidden = false;
  const series = await historyOf(row).catch(() => null);
  if (row !== view.chosen) return;
  $("#detail h2").textContent = row.problem;
  $("#where").textContent = [row.name, row.layer, contexts[row.context].full].filter(Boolean).join(" · ");
  const news = [row.ratio && percent(row.ratio), row.since != null && `since ${runTitle(row.since)}`, row.reason && `(${row.reason})`];
  $("#news").replaceChildren(badge(row.state, STATES[row.state]), " ", news.filter(Boolean).join(" "));
  $("#repro").textContent = series?.repro ?? "";
  $("#copy").textContent = "Copy";
  if (!series) return $("#chart").replaceChildren("The history did not load: is the history folder beside this page?");
  const read = (i) => ($("#reading").textContent = reading(series, i));
  $("#chart").replaceChildren(chart(series, $("#chart").clientWidth, $("#chart").clientHeight, read));
  read(series.runs.length - 1);
  $("#events").replaceChildren(...events(series).map(([at, kind, title, text]) =>
    html("li", {}, badge(kind, title), ` ${[runTitle(series.runs[at]), text].filter(Boolean).join(" · ")}`)));
}

function choose() {
  update({ chosen: ranked.find((row) => `#${row.link}` === location.hash) ?? ranked[0], limit: view.limit });
  drawDetail();
}

const last = data.runs.length - 1;
$("#overview").textContent = `${counted(data.runs.length, "run")} · latest ${runTitle(last)}${data.runs[last].time && " UTC"}`
  + (needsAttention ? "" : " · nothing has failed or regressed");
$("#skipped").hidden = !data.skipped.length;
$("#skipped summary").textContent = `${counted(data.skipped.length, "file")} could not be read`;
$("#skipped ul").append(...data.skipped.map((fault) => html("li", {}, fault)));
$("#context").append(new Option("All machines and settings", ""), ...contexts.map(({ brief }, i) => new Option(brief, i)));
$("#context").hidden = contexts.length < 2;
$("#context").onchange = () => update({});
$("#search").oninput = () => update({ filter: "all" });
$("#more").onclick = () => update({ limit: view.limit + 5 * PAGE_ROWS });
$("#copy").onclick = async () => {
  getSelection().selectAllChildren($("#repro"));
  // The clipboard is closed to pages served over plain HTTP.
  const copied = await navigator.clipboard?.writeText($("#repro").textContent).then(() => true, () => false);
  $("#copy").textContent = copied ? "Copied" : "Press Ctrl+C";
};
onhashchange = choose;
onresize = drawDetail;
choose();
