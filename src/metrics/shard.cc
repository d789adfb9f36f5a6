#include "metrics/shard.h"

#include <pthread.h>
#include <sys/mman.h>

#include <cerrno>

namespace stint {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kBlockBytes = size_t{1} << 20;

pthread_key_t shard_key;
pthread_once_t shard_key_once = PTHREAD_ONCE_INIT;
bool has_shard_key = false;

}  // namespace

void* ReserveForGood(size_t bytes) noexcept {
  const int saved_errno = errno;
  void* const address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address != MAP_FAILED) madvise(address, bytes, MADV_NOHUGEPAGE);  // Most stays untouched.
  errno = saved_errno;
  return address == MAP_FAILED ? nullptr : address;
}

Shard* Shard::Own() noexcept {
  if (detail::own_shard != nullptr) return static_cast<Shard*>(detail::own_shard);
  Shard* const shard = Claim();
  if (shard == nullptr) return nullptr;
  detail::own_shard = shard;
  pthread_once(&shard_key_once,
               [] { has_shard_key = pthread_key_create(&shard_key, &OnThreadExit) == 0; });
  if (has_shard_key) pthread_setspecific(shard_key, shard);
  return shard;
}

// Acquire pairs with OnThreadExit(), and hands over all that the last holder wrote.
Shard* Shard::Claim() noexcept {
  for (Shard* shard = first_.load(); shard != nullptr; shard = shard->next_) {
    if (!shard->is_claimed_.load(std::memory_order_relaxed) &&
        !shard->is_claimed_.exchange(true, std::memory_order_acquire)) {
      return shard;
    }
  }
  auto* const shard = static_cast<Shard*>(ReserveForGood(sizeof(Shard)));
  if (shard == nullptr) return nullptr;
  shard->is_claimed_.store(true, std::memory_order_relaxed);
  shard->next_ = first_.load();
  while (!first_.compare_exchange_weak(shard->next_, shard)) {
  }
  return shard;
}

// If a later destructor of the thread writes, it claims a shard again, and this runs once more.
void Shard::OnThreadExit(void* shard) {
  detail::own_shard = nullptr;
  static_cast<Shard*>(shard)->is_claimed_.store(false, std::memory_order_release);
}

void Shard::ForgetAll() noexcept {
  first_.store(nullptr);
  detail::own_shard = nullptr;
}

void* Shard::Allocate(size_t bytes) noexcept {
  bytes = (bytes + kLineBytes - 1) / kLineBytes * kLineBytes;
  if (bytes > kBlockBytes / 4) return ReserveForGood(bytes);
  if (bytes > spare_bytes_) {
    auto* const block = static_cast<char*>(ReserveForGood(kBlockBytes));
    if (block == nullptr) return nullptr;
    spare_ = block;
    spare_bytes_ = kBlockBytes;
  }
  spare_bytes_ -= bytes;
  spare_ += bytes;
  return spare_ - bytes;
}

}  // namespace stint
