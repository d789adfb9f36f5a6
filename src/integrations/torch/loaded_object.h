// Questions about the executable and the libraries in this process, which need only the C library.
#pragma once

#include <link.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "integrations/torch/labels.h"

namespace stint::libtorch {

class LoadedObject {
 public:
  template <typename Predicate>
  static std::optional<LoadedObject> Find(Predicate matches) {
    struct Search {
      Predicate matches;
      std::optional<LoadedObject> found;
    } search{matches, std::nullopt};
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t /*size*/, void* data) {
          Search& state = *static_cast<Search*>(data);
          if (state.matches(LoadedObject(*info))) state.found = LoadedObject(*info);
          return state.found ? 1 : 0;
        },
        &search);
    return search.found;
  }

  static std::optional<LoadedObject> At(const void* address) {
    return Find([address](const LoadedObject& object) { return object.Holds(address); });
  }

  const char* path() const { return info_.dlpi_name; }

  bool Holds(const void* address) const {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - info_.dlpi_addr;
    for (size_t index = 0; index < info_.dlpi_phnum; ++index) {
      const ElfW(Phdr)& segment = info_.dlpi_phdr[index];
      if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) return true;
    }
    return false;
  }

  // Whether it was linked with a library whose name starts so.
  bool Needs(std::string_view prefix) const {
    const ElfW(Dyn)* const entries = DynamicEntries();
    if (entries == nullptr) return false;
    uintptr_t names = 0;
    for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
    }
    // The loader makes this an address only where the entries are writable.
    if (names < info_.dlpi_addr) names += info_.dlpi_addr;
    for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_NEEDED && HasPrefix(To<char>(names + entry->d_un.d_val), prefix)) {
        return true;
      }
    }
    return false;
  }

 private:
  explicit LoadedObject(const dl_phdr_info& info) : info_(info) {}

  template <typename T>
  static const T* To(uintptr_t address) {
    return reinterpret_cast<const T*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  const ElfW(Dyn) * DynamicEntries() const {
    for (size_t index = 0; index < info_.dlpi_phnum; ++index) {
      const ElfW(Phdr)& segment = info_.dlpi_phdr[index];
      if (segment.p_type == PT_DYNAMIC) return To<ElfW(Dyn)>(info_.dlpi_addr + segment.p_vaddr);
    }
    return nullptr;
  }

  dl_phdr_info info_;
};

// A distribution's has its version after this.
inline constexpr std::string_view kLibtorch = "libtorch_cpu.so";

inline std::string_view FileNameOf(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

inline std::optional<LoadedObject> FindLibtorch() {
  return LoadedObject::Find(
      [](const LoadedObject& object) { return HasPrefix(FileNameOf(object.path()), kLibtorch); });
}

}  // namespace stint::libtorch
