// All the tests in one process, so that they share one browser. Those of a phone come last.
import './flame.mjs';
import './statistics.mjs';
import './timeline.mjs';
import './answers.mjs';
import './paths.mjs';
import './access.mjs';
