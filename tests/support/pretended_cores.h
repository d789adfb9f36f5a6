// The library counts the cores to decide how many collectors it may have. A program that links
// pretended_cores.cc can give it another answer than the machine's.
#pragma once

namespace stint::test {

// 0 for the true number.
void PretendCores(int count);

}  // namespace stint::test
