#pragma once

#include <cstddef>
#include <cstdint>

namespace stint {

class File;

// Memory straight from the kernel, which costs nothing until it is touched.
class Mapping {
 public:
  // Zeros of its own, or else a part of a file, which starts at a multiple of the page size.
  struct Place {
    size_t size = 0;
    const File* file = nullptr;
    uint64_t offset = 0;
    bool is_writable = true;
    bool is_only_reserved = false;  // It cannot be touched, or locked, before Enable().
  };

  // Both throw Failure.
  explicit Mapping(const Place& place);
  explicit Mapping(size_t size) : Mapping(Place{size}) {}
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  char* data() const { return data_; }
  size_t size() const { return size_; }

  // Gives the pages back, or lets go of the file, but keeps the addresses valid for a thread that
  // is still mid-write.
  void Discard() const;
  // The same for a part of memory of its own, unless that shares a page with other parts.
  void Discard(size_t offset, size_t size) const;
  // Makes the first `size` bytes of a reservation usable. False if the system refuses.
  bool Enable(size_t size) const;
  // Faults pages in, so that another thread will not have to.
  void Populate(size_t offset, size_t size) const;
  // Pages that a child does not inherit cost the parent no copy-on-write faults after a fork.
  void SetInherited(bool inherited) const;

 private:
  char* data_;
  size_t size_;
  bool is_of_file_;
};

}  // namespace stint
