// Memory for the last act. The thread that is ending the process may hold malloc's lock, as it does
// when it finds a double free, and the heap may be corrupt.
#pragma once

namespace stint {

// Call it beforehand, since it allocates. The host sees no change yet.
void PrepareSpareHeap();

// For as long as a last act can take, this thread neither takes from the C library's heap nor gives
// back to it. A host with another allocator is left alone: that may pair malloc with functions of
// its own, which would not know our blocks.
void UseSpareHeap();

}  // namespace stint
