const FAILING = ["FAILED", "INVALID_ARGUMENTS", "UNIMPLEMENTED"];
const valueAt = (changes, index) => changes.findLast(([at]) => at <= index)[1];

// A path through the values that exist, broken where they do not. A lone point shows as a dot.
function trace(values, x, y) {
  const move = (value, i) => (values[i - 1] == null ? `M${x(i)},${y(value)}h0` : `L${x(i)},${y(value)}`);
  return values.map((value, i) => (value == null ? "" : move(value, i))).join("");
}

function sparkline(values) {
  const known = values.filter((value) => value != null);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const span = Math.max(most - least, 0.2 * least); // so that noise looks flat
  const x = (i) => 107 - (104 * (values.length - 1 - i)) / Math.max(values.length - 1, 1);
  const y = (value) => 13 - (22 * (value - (least + most) / 2)) / span;
  return svg("svg", { width: 110, height: 26 }, svg("path", { class: "trace", d: trace(values, x, y) }));
}

function ticks(low, high) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function kernelChanges(series) {
  const named = series.impl.filter(([, name]) => name);
  return named.slice(1).map(([at, name], i) => [at, named[i][1], name]).filter(([, from, to]) => from !== to);
}

function reading(series, i) {
  const [ms, low, high] = [series.median_ms[i], series.ci_low_ms[i], series.ci_high_ms[i]];
  const run = data.runs[series.runs[i]];
  const time = duration(ms) + (ms == null || low == null ? "" : ` (${duration(low)} to ${duration(high)})`);
  const parts = [runTitle(series.runs[i]), time, valueAt(series.status, i), valueAt(series.impl, i)];
  return [...parts, run.version && `oneDNN ${run.version}`, run.file].filter(Boolean).join(" · ");
}

function chart(series, width, height, onPoint) {
  const { runs, median_ms: medians } = series, count = runs.length;
  const [left, right, top, bottom] = [64, width - 14, 20, height - 24];
  const x = (i) => (count > 1 ? left + 8 + ((right - left - 16) * i) / (count - 1) : (left + right) / 2);
  const between = (i) => (x(i - 1) + x(i)) / 2;
  const root = svg("svg", { width, height, role: "img", "aria-label": "Median time in each run" });
  const label = (text, attributes) => root.append(svg("text", attributes, text));
  const rule = (at, kind) => svg("line", { class: `mark ${kind}`, x1: at, x2: at, y1: top - 2, y2: bottom });

  const known = medians.filter((ms) => ms != null);
  if (known.length) {
    const [least, most] = [Math.min(...known), Math.max(...known)];
    const margin = Math.max(0.2 * (most - least), 0.04 * least);
    const [low, high] = [Math.max(least - margin, 0), most + margin];
    const y = (ms) => bottom - ((bottom - top) * (Math.min(Math.max(ms, low), high) - low)) / (high - low);
    for (const ms of ticks(low, high)) {
      root.append(svg("line", { class: "grid", x1: left, x2: right, y1: y(ms), y2: y(ms) }));
      label(duration(ms), { x: left - 8, y: y(ms) + 4, "text-anchor": "end" });
    }
    const point = (bounds, i) => `${x(i)},${y(bounds[i] ?? medians[i])}`;
    let band = "", stretch = [];
    for (let i = 0; i <= count; i++) {
      if (medians[i] != null) stretch.push(i);
      else if (stretch.length) {
        const upper = stretch.map((j) => point(series.ci_high_ms, j));
        band += `M${[...upper, ...stretch.reverse().map((j) => point(series.ci_low_ms, j))].join("L")}Z`;
        stretch = [];
      }
    }
    root.append(svg("path", { class: "band", d: band }), svg("path", { class: "trace", d: trace(medians, x, y) }));
    if (count <= 90) {
      medians.forEach((ms, i) => ms == null || root.append(svg("circle", { class: "dot", cx: x(i), cy: y(ms), r: 2.5 })));
    }
  } else label("Not timed", { x: (left + right) / 2, y: height / 2, "text-anchor": "middle" });

  root.append(svg("line", { class: "grid", x1: left, x2: right, y1: bottom, y2: bottom }));
  const every = Math.ceil(count / Math.max((right - left) / 135, 1));
  for (let i = count - 1; i >= 0; i -= every) {
    const anchor = x(i) > right - 55 ? "end" : "middle";
    label(runName(runs[i]).slice(0, 16), { x: x(i), y: height - 6, "text-anchor": anchor });
  }
  for (const [at] of kernelChanges(series)) {
    root.append(svg("path", { class: "dot kernel", d: `M${between(at)},${bottom - 6}l6,6l-6,6l-6,-6Z` }));
  }
  for (const [at, ratio] of series.steps) {
    const kind = ratio > 1 ? "slower" : "faster";
    root.append(rule(between(at), kind));
    label(percent(ratio), { class: kind, x: Math.min(between(at), right - 12), y: top - 7, "text-anchor": "middle" });
  }
  runs.forEach((_, i) => {
    if (!FAILING.includes(valueAt(series.status, i))) return;
    root.append(svg("path", { class: "trace failing", d: `M${x(i) - 4},${bottom - 14}l8,8m0,-8l-8,8` }));
  });

  const cursor = rule(-10, "cursor");
  root.append(cursor);
  root.onpointermove = (event) => {
    const share = (event.clientX - root.getBoundingClientRect().left - x(0)) / (x(count - 1) - x(0) || 1);
    const i = Math.min(Math.max(Math.round(share * (count - 1)), 0), count - 1);
    filled(cursor, { x1: x(i), x2: x(i) }, []);
    onPoint(i);
  };
  return root;
}
