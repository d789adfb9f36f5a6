#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stint {

// The code of a program or a library in this process.
struct CodeModule {
  uint64_t begin;
  uint64_t end;
  uint64_t bias;     // An address less this is the address in its file.
  std::string name;  // As CodeAddress has it.
};
using CodeModules = std::vector<CodeModule>;  // In order of address.

// It reads them from /proc, and so takes no lock of the loader's that a fork could inherit.
CodeModules ListModules();
const CodeModule* FindModule(const CodeModules& modules, uint64_t address);  // Or null.

}  // namespace stint
