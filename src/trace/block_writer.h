#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>

#include "base/byte_io.h"
#include "base/stream_io.h"

struct ZSTD_CCtx_s;

namespace stint {

// The framing of a .stint file: its header, and compressed, checksummed blocks.
class BlockWriter {
 public:
  explicit BlockWriter(ByteOutput& output);

  void WriteFileHeader();
  // Writes the sections as one block.
  void WriteBlock(std::initializer_list<std::string_view> sections);

 private:
  ByteOutput& output_;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> compressor_;
  ByteWriter block_;
};

}  // namespace stint
