// Figures for people to read, rounded as in base/text/units.cc.

const DURATION_UNITS = [['ns', 1, 1000], ['µs', 1e3, 1000], ['ms', 1e6, 1000], ['s', 1e9, 600],
                        ['min', 60e9, 100], ['h', 3600e9, 48], ['d', 86400e9, Infinity]];
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'].map((name, i) => [name, 1024 ** i, 1024]);
const NONE = '–';

// Three significant digits in the first unit that can show the value.
function formatIn(units, value) {
  const size = Math.abs(Number(value));
  if (!(size < 1e19)) return formatValue(value);
  const [name, scale] = units.find(([, each, ceiling]) => Math.round(size / each) < ceiling) ?? units.at(-1);
  const scaled = (digits) => Math.round(size * 10 ** digits / scale);
  const digits = (scale > 1 && [2, 1].find((each) => scaled(each) < 1000)) || 0;
  return `${value < 0 ? '-' : ''}${(scaled(digits) / 10 ** digits).toFixed(digits)} ${name}`;
}

const formatDuration = (ns) => formatIn(DURATION_UNITS, ns);
const formatBytes = (bytes) => formatIn(BYTE_UNITS, bytes);
const formatCount = (count) => String(count).replace(/\B(?=(\d{3})+$)/g, ',');
const formatExactNs = (ns) => `${formatCount(ns)} ns`;
const formatQuantity = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

function formatShare(part, whole) {
  return whole > 0 ? `${(Math.round(1000 * Number(part) / Number(whole)) / 10).toFixed(1)}%` : NONE;
}

// A double. One too large for all its digits to be true shows few.
function formatValue(value) {
  if (Number.isNaN(value)) return NONE;
  if (Math.abs(Number(value)) >= 2 ** 53) return Number(value).toPrecision(6);
  return Math.abs(value) >= 1000 ? formatCount(Math.round(value)) : String(Number(value.toPrecision(4)));
}

const formatterFor = (unit) => ({ns: formatDuration, bytes: formatBytes})[unit] ?? formatValue;

// A range, or one figure if its ends read the same.
function formatBetween(format, low, high) {
  return [...new Set([format(low), format(high)])].join(' to ');
}

// A moment, in a unit that suits `largestNs`, with the digits to tell apart moments `stepNs` apart.
function formatMoment(ns, stepNs, largestNs) {
  const [name, scale] = DURATION_UNITS.slice(0, 4).findLast(([, each]) => each <= largestNs) ?? DURATION_UNITS[0];
  const digits = Math.max(0, Math.ceil(Math.log10(scale / stepNs) - 1e-9));
  return `${(ns / scale).toFixed(digits)} ${name}`;
}

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const formatChange = (change) => `${change > 0 ? '+' : ''}${(100 * change).toFixed(1)}%`;

// Gives a figure of the text report, such as "500us", the page's spelling. Other text is unchanged.
function respell(text) {
  const [, number, unit] = text.match(/^(-?[\d.,]+)(ns|us|ms|s|min|h|d|(?:[KMGTP]i)?B(?:\/s)?)$/) ?? [];
  return number ? `${number} ${unit.replace('us', 'µs')}` : text === '-' ? NONE : text;
}

// For a narrow box: a C++ function's name without its return type and namespaces.
const shortKernelName = (name) => name.replace(/^void (?:(?:\w+|\(anonymous namespace\))::)*/, '');

// The round times at which an axis has at most about `most` labels, and the step between them.
function roundTicks(fromNs, toNs, most) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10((toNs - fromNs) / most)));
  const stepNs = power * ([1, 2, 5].find((factor) => (toNs - fromNs) / (power * factor) <= most) ?? 10);
  const first = Math.ceil(fromNs / stepNs);
  const length = Math.min(Math.floor(toNs / stepNs) - first + 1, 2 * most);
  return {stepNs, ticks: Array.from({length}, (_, i) => (first + i) * stepNs)};
}
