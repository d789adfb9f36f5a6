#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/stream_io.h"

struct ZSTD_DCtx_s;

namespace stint {

// Finds every whole block of a .stint file, whatever lies between them.
class BlockReader {
 public:
  // Throws Failure, which starts with `name`, if the input is empty, foreign or too new.
  BlockReader(ByteInput& input, const std::string& name);

  // The next block's content, valid until the next call.
  std::optional<std::string_view> Next();

  // Whether the last call to Next() passed over bytes.
  bool skipped() const { return skipped_; }
  // The format's version in the block that it gave.
  uint32_t version() const { return version_; }

 private:
  void CheckHeader(const std::string& name);
  // The unread bytes: at least `size` of them, unless the input ends first.
  std::string_view Peek(size_t size);
  std::optional<std::string_view> TryBlock();

  ByteInput& input_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> decompressor_;
  std::vector<char> buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool at_end_ = false;
  bool skipped_ = false;
  uint32_t version_ = 0;
  std::vector<char> content_;
};

}  // namespace stint
