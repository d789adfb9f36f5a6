#pragma once

#include <cstddef>

namespace stint {

// Zeroed memory straight from the kernel, which costs nothing until it is touched.
class Mapping {
 public:
  explicit Mapping(size_t size);  // Throws Failure.
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  char* data() const { return data_; }

  // Gives the pages back but keeps the addresses valid, for a thread that is still mid-write.
  void Discard() const;
  // Faults pages in, so that another thread will not have to.
  void Populate(size_t offset, size_t size) const;
  // Pages that a child does not inherit cost the parent no copy-on-write faults after a fork.
  void SetInherited(bool inherited) const;

 private:
  char* data_;
  size_t size_;
};

}  // namespace stint
