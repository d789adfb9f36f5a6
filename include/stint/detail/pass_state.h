// What the templates of passes keep in the library, so that all of a process's modules share it.
// Not public API.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <typeinfo>

#include "stint/detail/compiler.h"
#include "stint/detail/pass_path.h"

namespace stint {

class PassProfile;
struct PassInfo;

namespace detail {

// Makes it this thread's current tree. Throws Error if it is another thread's.
STINT_EXPORT void ActivatePassProfile(std::shared_ptr<PassProfile> profile);
// Undoes the latest such call, if there is one, and closes the passes left open since.
STINT_EXPORT bool DeactivatePassProfile(const PassProfile& profile) noexcept;
// Closes the owner's innermost pass of this name, and any inside it. False if there is none.
STINT_EXPORT bool ExitNamedPass(PassTreeHead& tree, PassOwner owner, std::string_view name,
                                bool failed) noexcept;

// How many passes were open in which tree. The tree may be gone, so it is only compared.
struct PassMark {
  const PassTreeHead* tree = nullptr;
  size_t depth = 0;
};

STINT_EXPORT void ClosePassesInLibrary(PassMark mark) noexcept;

STINT_INLINE PassMark MarkOpenPasses() noexcept {
  return {current_passes, OpenPassesIn(*current_passes)};
}

// Closes, as failed, those that began after the mark and are still open.
STINT_INLINE void ClosePassesSince(PassMark mark) noexcept {
  if (STINT_UNLIKELY(current_passes != mark.tree || OpenPassesIn(*current_passes) > mark.depth)) {
    ClosePassesInLibrary(mark);
  }
}

struct RunningPass;
STINT_EXPORT extern STINT_THREAD_LOCAL RunningPass* running_pass;

// A call of RunPass() on this thread's stack, or of a list's RunBeforePass() from a hook.
struct RunningPass {
  RunningPass(const PassInfo& pass, const void* called) noexcept
      : info(&pass), instrument(called), outer(running_pass) {
    running_pass = this;
  }
  ~RunningPass() { running_pass = outer; }
  RunningPass(const RunningPass&) = delete;
  RunningPass& operator=(const RunningPass&) = delete;

  const PassInfo* info;
  const void* instrument;
  RunningPass* outer;
  bool has_scope = false;  // Set by a timing instrument that has begun the pass's scope itself.
};

STINT_INLINE bool IsRunningPass(const PassInfo& info) noexcept {
  return running_pass != nullptr && running_pass->info == &info;
}

// Equal for one type of module throughout the process, and for no two types.
using ModuleKey = const void*;

// Stands in for the module's type, whose type_info is missing if it was built without RTTI.
template <typename Module>
struct ModuleTag {};

// `own_key` serves a type whose name another may have, such as an anonymous or a local one.
STINT_EXPORT ModuleKey KeyOfTag(const std::type_info& tag, ModuleKey own_key);
STINT_EXPORT ModuleKey KeyOfCaughtTag(ModuleKey own_key);

// Mangled names are the same under g++ and clang. __PRETTY_FUNCTION__ is not, and under clang it
// does not tell a local type from a global one. An exception has a type_info even without RTTI.
template <typename Module>
__attribute__((noinline)) ModuleKey MakeModuleKey(ModuleKey own_key) {
#ifdef __cpp_rtti
  return KeyOfTag(typeid(ModuleTag<Module>), own_key);
#else
  try {
    throw ModuleTag<Module>();
  } catch (...) {
    return KeyOfCaughtTag(own_key);
  }
#endif
}

// Relaxed: threads that race find the same key, and nothing is read through it.
template <typename Module>
ModuleKey KeyOfModule() {
  static std::atomic<ModuleKey> cached{nullptr};
  ModuleKey key = cached.load(std::memory_order_relaxed);
  if (STINT_UNLIKELY(key == nullptr)) {
    key = MakeModuleKey<Module>(&cached);
    cached.store(key, std::memory_order_relaxed);
  }
  return key;
}

// An entry in this thread's stack of contexts, which holds those of every type of module.
struct ContextLink {
  ModuleKey module_type = nullptr;
  void* context = nullptr;
  ContextLink* outer = nullptr;
};

STINT_EXPORT extern STINT_THREAD_LOCAL ContextLink* innermost_context;

STINT_EXPORT void PushContext(ContextLink& link) noexcept;
STINT_EXPORT void RemoveContext(const ContextLink& link) noexcept;

// Null for none.
STINT_INLINE void* FindContext(ModuleKey module_type) noexcept {
  for (const ContextLink* link = innermost_context; link != nullptr; link = link->outer) {
    if (link->module_type == module_type) return link->context;
  }
  return nullptr;
}

// Throws Error if the name is taken.
STINT_EXPORT void RegisterPass(ModuleKey module_type, const std::string& name,
                               std::shared_ptr<const void> pass);
// It lives for good. Throws Error if there is none, naming `required_by` unless that is null.
STINT_EXPORT const void* FindPass(ModuleKey module_type, const std::string& name,
                                  const PassInfo* required_by);

// These throw Error, naming the pass.
STINT_EXPORT void RefuseInsidePass(const void* instrument, std::string_view action);
STINT_EXPORT void RefuseEndlessPrerequisite(const PassInfo& prerequisite, const PassInfo& user);

// One for all printing and bisecting instruments, since several may write to one stream. It is
// recursive because a module's printer may run passes.
STINT_EXPORT std::recursive_mutex& InstrumentMutex();

// Logs the exception being handled, which cannot be thrown because another is on its way.
STINT_EXPORT void WarnOfSecondException() noexcept;

}  // namespace detail
}  // namespace stint
