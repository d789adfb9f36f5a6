#include "profiler/endings/import_tables.h"

#include <dlfcn.h>
#include <link.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

namespace stint {
namespace {

template <typename T>
T* At(uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Asks the kernel to add 0 to the word, which fails harmlessly on a read-only page.
bool IsWritable(uintptr_t address) {
  return syscall(SYS_futex, address, FUTEX_WAKE_OP_PRIVATE, 0, nullptr, address,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

// A loaded program or library.
class Module {
 public:
  explicit Module(const dl_phdr_info& info)
      : base_(info.dlpi_addr),
        segments_(info.dlpi_phdr),
        segments_end_(segments_ + info.dlpi_phnum) {
    for (const Segment* segment = segments_; segment != segments_end_; ++segment) {
      if (segment->p_type != PT_DYNAMIC) continue;
      for (const auto* entry = At<ElfW(Dyn)>(base_ + segment->p_vaddr); entry->d_tag != DT_NULL;
           ++entry) {
        if (entry->d_tag < DT_NUM) values_[entry->d_tag] = entry->d_un.d_val;
        if (entry->d_tag == DT_RELACOUNT) relative_count_ = entry->d_un.d_val;
      }
    }
  }

  bool Contains(uintptr_t address) const { return SegmentOf(address) != segments_end_; }

  void HookExports(const Hooks& hooks) const {
    for (const Hook& hook : hooks) {
      if (!Contains(*hook.theirs)) continue;
      // The C library's symbols are followed by their names.
      for (Symbol* symbol = Symbols(); symbol + 1 <= At<Symbol>(Address(DT_STRTAB)); ++symbol) {
        if (base_ + symbol->st_value == *hook.theirs && symbol->st_shndx != SHN_UNDEF)
          SetValue(*symbol, hook.ours - base_);
      }
    }
  }

  bool HookImports(const Hooks& hooks) const {
    return HookTable(hooks, DT_JMPREL, 0, values_[DT_PLTRELSZ]) &&
           HookTable(hooks, DT_RELA, relative_count_, values_[DT_RELASZ]);
  }

  // The loader offers a stub to everyone in place of the function, unless its symbol has no value.
  uintptr_t PastStub(const char* name, uintptr_t address) const {
    for (size_t index = 0; index < values_[DT_PLTRELSZ] / sizeof(ElfW(Rela)); ++index) {
      Symbol& symbol = SymbolOf(At<ElfW(Rela)>(Address(DT_JMPREL))[index]);
      if (symbol.st_shndx != SHN_UNDEF || base_ + symbol.st_value != address) continue;
      SetValue(symbol, 0);
      const void* const function = dlsym(RTLD_DEFAULT, name);
      SetValue(symbol, address - base_);
      if (function != nullptr) return reinterpret_cast<uintptr_t>(function);
    }
    return address;
  }

 private:
  using Segment = ElfW(Phdr);
  using Symbol = ElfW(Sym);

  const Segment* SegmentOf(uintptr_t address) const {
    return std::find_if(segments_, segments_end_, [&](const Segment& segment) {
      return segment.p_type == PT_LOAD && address - base_ - segment.p_vaddr < segment.p_memsz;
    });
  }

  // The loader turns these offsets into addresses only where the entries are writable.
  uintptr_t Address(int tag) const { return values_[tag] + (values_[tag] < base_ ? base_ : 0); }
  Symbol* Symbols() const { return At<Symbol>(Address(DT_SYMTAB)); }
  Symbol& SymbolOf(const ElfW(Rela) & relocation) const {
    return Symbols()[ELF64_R_SYM(relocation.r_info)];
  }
  void SetValue(Symbol& symbol, uintptr_t value) const {
    Store(reinterpret_cast<uintptr_t>(&symbol.st_value), value);
  }

  // Most of the tables are read-only, and are left so.
  bool Store(uintptr_t address, uintptr_t value) const {
    void* const page = At<void>(address - address % static_cast<uintptr_t>(getpagesize()));
    const int rights = PROT_READ | ((SegmentOf(address)->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    const bool is_read_only = !IsWritable(address);
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): other threads may be running its code.
    if (is_read_only && mprotect(page, 1, rights | PROT_WRITE) != 0) return false;
    __atomic_store_n(At<uintptr_t>(address), value, __ATOMIC_RELEASE);
    if (is_read_only) mprotect(page, 1, rights);
    return true;
  }

  // Not instrumented, since a slot may be any of the host's variables.
  __attribute__((no_sanitize("address", "thread"))) bool HookTable(const Hooks& hooks, int tag,
                                                                   size_t first,
                                                                   size_t bytes) const {
    for (size_t index = first; index < bytes / sizeof(ElfW(Rela)); ++index) {
      const ElfW(Rela)& relocation = At<ElfW(Rela)>(Address(tag))[index];
      const uintptr_t slot = base_ + relocation.r_offset;
      if (ELF64_R_SYM(relocation.r_info) == 0 || slot % sizeof slot != 0) continue;
      const uintptr_t now = *At<uintptr_t>(slot);
      const Symbol& symbol = SymbolOf(relocation);
      // A function that has yet to be called leads back into the module, and so to the loader.
      const bool is_lazy = tag == DT_JMPREL && Contains(now);
      for (const Hook& hook : hooks) {
        const uintptr_t theirs = *hook.theirs;
        // A module with a function of its own by that name may mean that one.
        const bool calls_it =
            now == theirs ||
            (is_lazy && (symbol.st_shndx == SHN_UNDEF || base_ + symbol.st_value == theirs));
        if (calls_it && At<uintptr_t>(slot) != hook.theirs &&
            std::strcmp(At<char>(Address(DT_STRTAB) + symbol.st_name), hook.name) == 0 &&
            !Store(slot, hook.ours)) {
          return false;
        }
      }
    }
    return true;
  }

  uintptr_t base_;
  const Segment* segments_;
  const Segment* segments_end_;
  std::array<uintptr_t, DT_NUM> values_{};
  size_t relative_count_ = 0;
};

// The program comes first. No module is unloaded meanwhile.
template <typename Visit>
void ForEachModule(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* own) {
        (*static_cast<Visit*>(own))(Module(*info));
        return 0;
      },
      &visit);
}

}  // namespace

uintptr_t PastAnyStub(const char* name, uintptr_t address) {
  std::optional<Module> program;
  ForEachModule([&program](const Module& module) {
    if (!program) program = module;
  });
  // Only now, since dlsym takes the loader's locks in the other order.
  return program->PastStub(name, address);
}

bool RedirectImports(const Hooks& hooks) {
  bool has_all = true;
  ForEachModule([&](const Module& module) { has_all &= module.HookImports(hooks); });
  return has_all;
}

void RedirectExports(const Hooks& hooks) {
  ForEachModule([&hooks](const Module& module) { module.HookExports(hooks); });
}

bool AreInOneModule(uintptr_t first, uintptr_t second) {
  bool are = false;
  ForEachModule(
      [&](const Module& module) { are |= module.Contains(first) && module.Contains(second); });
  return are;
}

}  // namespace stint
