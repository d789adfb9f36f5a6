// Runs SQL on a trace in the WebAssembly build of Perfetto's trace processor, as Perfetto's UI does.
// The messages are those of Perfetto's trace_processor.proto.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {setImmediate} from 'node:timers/promises';
import {compileFunction} from 'node:vm';

const METHOD = {append: 1, finalize: 2, query: 3};
const FIELD = {
  message: 1, // Of the stream.
  sequence: 1, method: 2, traceData: 101, queryArgs: 103, appendResult: 201, queryResult: 203, // Of a message.
  sql: 1, error: 2, batch: 3, strings: 5,
};

const varint = (value) => (value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))]);

// A value is a number or a Buffer.
const encode = (field, value) =>
  typeof value === 'number'
    ? Buffer.from([...varint(field << 3), ...varint(value)])
    : Buffer.concat([Buffer.from([...varint((field << 3) | 2), ...varint(value.length)]), value]);

// The contents of every field of this number in the messages.
function fieldsOf(messages, wanted) {
  const found = [];
  for (const message of messages) {
    let position = 0;
    const next = () => {
      const byte = message[position++];
      return byte < 128 ? byte : byte - 128 + 128 * next();
    };
    while (position < message.length) {
      const [tag, size] = [next(), next()];
      if ((tag & 7) !== 2) continue;
      if (tag >> 3 === wanted) found.push(message.subarray(position, position + size));
      position += size;
    }
  }
  return found;
}

// `folder` holds the engine. Returns a function from SQL that selects one JSON text to its value.
export async function openTrace(folder, path) {
  // The bundle is written for a web worker, so it is given one's surroundings and none of Node's.
  const worker = {location: {href: 'file:///'}};
  const surroundings = {
    self: worker,
    process: undefined,
    importScripts() {},
    XMLHttpRequest: class {
      response = readFileSync(`${folder}/trace_processor.wasm`);
      open() {}
      send() {}
    },
  };
  const bundle = readFileSync(`${folder}/engine_bundle.js`, 'utf8');
  compileFunction(bundle, Object.keys(surroundings))(...Object.values(surroundings));

  const output = [];
  const port = {postMessage: (bytes) => output.push(Buffer.from(bytes))};
  worker.onmessage({data: port});
  await setImmediate(); // It finishes starting in a promise's callback.

  let sequence = 0;
  const request = (method, resultField, ...fields) => {
    const header = [encode(FIELD.sequence, sequence++), encode(FIELD.method, method)];
    port.onmessage({data: encode(FIELD.message, Buffer.concat([...header, ...fields]))});
    const results = fieldsOf(fieldsOf([Buffer.concat(output.splice(0))], FIELD.message), resultField);
    assert.equal(fieldsOf(results, FIELD.error).join(''), '');
    return results;
  };
  request(METHOD.append, FIELD.appendResult, encode(FIELD.traceData, readFileSync(path)));
  request(METHOD.finalize);
  return (sql) => {
    const args = encode(FIELD.queryArgs, encode(FIELD.sql, Buffer.from(sql)));
    const batches = fieldsOf(request(METHOD.query, FIELD.queryResult, args), FIELD.batch);
    return JSON.parse(fieldsOf(batches, FIELD.strings).join('').replace(/\0$/, ''));
  };
}
