// The process's types of module, and its passes by type of module and name. Entries are only ever
// added, so there is no lock for threads to share or for a fork to inherit. They are never freed,
// so passes can run during exit.

#include <cxxabi.h>
#include <fmt/core.h>
#include <stint/detail/pass_state.h>
#include <stint/error.h>
#include <stint/pass_instrument.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <functional>
#include <new>
#include <utility>

#include "pass/pass_text.h"

namespace stint {
namespace {

// A pass or, with no `module_type`, a type of module under its mangled name.
struct PassRegistryEntry {
  detail::ModuleKey module_type;
  std::string name;  // A copy, since the library that brought it may be unloaded.
  std::shared_ptr<const void> pass;
  const PassRegistryEntry* next;
};

std::atomic<const PassRegistryEntry*>& PassBucketOf(const std::string& name) {
  static std::array<std::atomic<const PassRegistryEntry*>, 256> buckets{};
  return buckets[std::hash<std::string>()(name) % buckets.size()];
}

const PassRegistryEntry* FindInPassBucket(const PassRegistryEntry* entry,
                                          detail::ModuleKey module_type, const std::string& name) {
  while (entry != nullptr && (entry->name != name || entry->module_type != module_type)) {
    entry = entry->next;
  }
  return entry;
}

// Returns the entry, and whether it is new. Release publishes it to the acquiring loads here and in
// FindPass().
std::pair<const PassRegistryEntry*, bool> FindOrRegister(detail::ModuleKey module_type,
                                                         const std::string& name,
                                                         std::shared_ptr<const void> pass) {
  std::atomic<const PassRegistryEntry*>& bucket = PassBucketOf(name);
  auto entry = std::make_unique<PassRegistryEntry>(PassRegistryEntry{
      module_type, name, std::move(pass), bucket.load(std::memory_order_acquire)});
  do {
    if (const auto* const known = FindInPassBucket(entry->next, module_type, name))
      return {known, false};
  } while (!bucket.compare_exchange_weak(entry->next, entry.get(), std::memory_order_acq_rel));
  return {entry.release(), true};
}

// In a mangled name, Z begins the function that a type is local to, or an object that is a
// template's argument. But Z may also be a letter of an identifier. To tell which, this puts
// another letter in its place: the name then demangles only if each Z was such a letter.
bool NamesFunctionOrObject(const std::string& mangled) {
  std::string swapped = mangled;
  for (size_t i = 0; i < swapped.size(); ++i) {
    if (swapped[i] == 'Z' && swapped[i + 1] != '_')
      swapped[i] = 'H';  // "Z_" ends a back-reference.
  }
  if (swapped == mangled) return false;
  int status = 0;
  std::free(abi::__cxa_demangle(swapped.c_str(), nullptr, nullptr, &status));
  if (status == -1) throw std::bad_alloc();
  return status != 0;
}

// Types in anonymous namespaces, unnamed types (as clang and g++ spell them) and local types can
// share a mangled name with a different type in another file.
bool MayNameSeveralTypes(const std::string& mangled) {
  const auto has = [&mangled](const char* part) { return mangled.find(part) != std::string::npos; };
  return has("_GLOBAL__N") || has("$_") || has("._") || NamesFunctionOrObject(mangled);
}

}  // namespace

detail::ModuleKey detail::KeyOfTag(const std::type_info& tag, ModuleKey own_key) {
  return MayNameSeveralTypes(tag.name()) ? own_key
                                         : FindOrRegister(nullptr, tag.name(), nullptr).first;
}

detail::ModuleKey detail::KeyOfCaughtTag(ModuleKey own_key) {
  return KeyOfTag(*abi::__cxa_current_exception_type(), own_key);
}

void detail::RegisterPass(ModuleKey module_type, const std::string& name,
                          std::shared_ptr<const void> pass) {
  if (FindOrRegister(module_type, name, std::move(pass)).second) return;
  throw Error(ErrorCode::kAlreadyExists,
              fmt::format("a pass named {} is registered already", QuotePass(name)));
}

const void* detail::FindPass(ModuleKey module_type, const std::string& name,
                             const PassInfo* required_by) {
  const PassRegistryEntry* const entry =
      FindInPassBucket(PassBucketOf(name).load(std::memory_order_acquire), module_type, name);
  if (entry != nullptr) return entry->pass.get();
  std::string message = fmt::format("no pass named {} is registered", QuotePass(name));
  if (required_by != nullptr) {
    message += fmt::format(", and the pass {} requires it", QuotePass(required_by->name));
  }
  throw Error(ErrorCode::kUnavailable, message);
}

}  // namespace stint
