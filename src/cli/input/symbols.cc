#include "cli/input/symbols.h"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "base/text/text.h"
#include "cli/output/console.h"

namespace stint {
namespace {

std::string DemangledSymbol(const char* symbol) {
  int status = 0;
  // It would also take a C function named "f" for the type float.
  const std::unique_ptr<char, decltype(&std::free)> name(
      StartsWith(symbol, "_Z") ? abi::__cxa_demangle(symbol, nullptr, nullptr, &status) : nullptr,
      &std::free);
  return ToValidUtf8(name ? name.get() : symbol);
}

// The symbols of one module.
class SymbolFile {
 public:
  SymbolFile(const std::string& build_id, const std::string& path) {
    // libdw would fetch symbols from the servers that this names.
    unsetenv("DEBUGINFOD_URLS");  // NOLINT(concurrency-mt-unsafe)
    const std::string installed =
        build_id.size() > 2 && build_id.find_first_not_of("0123456789abcdef") == std::string::npos
            ? fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", build_id.substr(0, 2),
                          build_id.substr(2))
            : "";
    if (Open(path, build_id) || Open(installed, build_id) || !StartsWith(path, "/")) return;
    Complain(fmt::format("samples in {} show addresses, not names: {}", path,
                         build_id.empty() ? "it was linked without --build-id"
                                          : "no file there has the recorded build id " + build_id));
  }

  const std::string& NameAt(uint64_t address) {
    const auto [known, is_new] = names_.try_emplace(address);
    if (is_new && module_ != nullptr) {
      GElf_Off offset = 0;
      GElf_Sym symbol{};
      const char* const name =
          dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
      // In a stripped file, the nearest symbol may be some other function's.
      if (name != nullptr && offset < symbol.st_size) known->second = DemangledSymbol(name);
    }
    return known->second;
  }

 private:
  bool Open(const std::string& path, const std::string& build_id) {
    static const Dwfl_Callbacks kCallbacks = {&dwfl_build_id_find_elf,
                                              &dwfl_standard_find_debuginfo,
                                              &dwfl_offline_section_address, nullptr};
    // The path is from the recording, and opening a pipe or a device could hang.
    std::error_code ignored;
    if (build_id.empty() || !std::filesystem::is_regular_file(path, ignored)) return false;
    session_.reset(dwfl_begin(&kCallbacks));
    Dwfl_Module* const module =
        dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, /*add_p_vaddr=*/true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    const unsigned char* id = nullptr;
    GElf_Addr id_address = 0;
    const int size = module == nullptr ? 0 : dwfl_module_build_id(module, &id, &id_address);
    if (size > 0 && fmt::format("{:02x}", fmt::join(id, id + size, "")) == build_id)
      module_ = module;
    return module_ != nullptr;
  }

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, &dwfl_end};
  Dwfl_Module* module_ = nullptr;
  std::map<uint64_t, std::string> names_;
};

}  // namespace

std::string LookUpSymbol(std::string_view build_id, std::string_view path, uint64_t address) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, SymbolFile> files;
  const std::lock_guard lock(mutex);
  const std::pair<std::string, std::string> key(build_id, path);
  return files.try_emplace(key, key.first, key.second).first->second.NameAt(address);
}

}  // namespace stint
