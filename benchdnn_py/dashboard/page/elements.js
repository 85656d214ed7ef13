"use strict";
// Everything reaches the page as nodes and text, never as markup.
const $ = (selector) => document.querySelector(selector);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (ratio) => `${ratio > 1 ? "+" : "−"}${Math.abs(100 * (ratio - 1)).toFixed(1)}%`;
const runName = (run) => data.runs[run].label || data.runs[run].time || data.runs[run].file;
const runTitle = (run) => [data.runs[run].label, data.runs[run].time].filter(Boolean).join(", ") || runName(run);

function duration(ms) {
  if (ms == null) return "";
  const [value, unit] = ms < 1 ? [ms * 1e3, "µs"] : ms < 1e3 ? [ms, "ms"] : [ms / 1e3, "s"];
  return `${Number(value.toPrecision(4))} ${unit}`;
}
