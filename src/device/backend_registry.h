#pragma once

#include <stint/error.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace stint {

// What backends have registered. Thread-safe. An entry never changes or goes, so it may be used
// without the lock. Never destroy a registry, so that it works at any stage of the process's life.
template <typename Key, typename Entry>
class BackendRegistry {
 public:
  // Throws Error, which calls the entry `what`.
  void Add(const Key& key, Entry entry, const std::string& what) {
    if (!entry) throw Error(ErrorCode::kInvalidArgument, "cannot register an empty " + what);
    const std::lock_guard lock(mutex_);
    if (!entries_.emplace(key, std::move(entry)).second) {
      throw Error(ErrorCode::kAlreadyExists, "cannot register a second " + what);
    }
  }

  // Null if there is none.
  const Entry* Find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : &found->second;
  }

  std::vector<Key> Keys() {
    const std::lock_guard lock(mutex_);
    std::vector<Key> keys;
    keys.reserve(entries_.size());
    for (const auto& [key, entry] : entries_) keys.push_back(key);
    return keys;
  }

 private:
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace stint
