import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';

globalThis.DOMRect ??= class {};  // The engine expects a browser.
const {TraceModel} = await import('@paulirish/trace_engine');
const [trace, report] = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path)));

const model = TraceModel.Model.createWithAllHandlers();
await model.parse(trace.traceEvents);
const renderer = model.parsedTrace().data.Renderer;

const seen = {};
for (const {threads} of renderer.processes.values()) {
  for (const {entries} of threads.values()) {
    for (const entry of entries) {
      const row = (seen[entry.name] ??= {calls: 0, sum_ns: 0, self_ns: 0});
      row.calls += 1;
      row.sum_ns += Math.round(entry.dur * 1000);
      row.self_ns += Math.round(renderer.entryToNode.get(entry).selfTime * 1000);
    }
  }
}

assert.ok(report.scopes.length > 5);
const expected = report.scopes.map(({name, calls, sum_ns, self_ns}) => [name, {calls, sum_ns, self_ns}]);
assert.deepEqual(seen, Object.fromEntries(expected));
