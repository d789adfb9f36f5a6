#pragma once

namespace stint {

// What `stint run` records of a program that knows nothing of Stint.
struct Hooks {
  bool torch = false;
  bool python = false;
};

// Sets the variables through which programs started from now on get the hooks. Throws Failure if
// this Stint lacks what they need.
void PrepareHooks(Hooks hooks);

}  // namespace stint
