#include "record/states/modules.h"

#include <elf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <optional>
#include <sstream>

#include "record/states/proc_file.h"

namespace stint {
namespace {

struct ElfImage {
  uint64_t bias = 0;
  std::string build_id;  // In hexadecimal. It may have none.
};

std::string BuildIdAmongNotes(const ProcFile& memory, uint64_t address, const Elf64_Phdr& notes) {
  const auto aligned = [step = std::max<uint64_t>(notes.p_align, 4)](uint64_t offset) {
    return (offset + step - 1) / step * step;
  };
  struct {
    Elf64_Nhdr header;
    std::array<char, 4> name;
    std::array<uint8_t, 64> id;
  } note{};
  for (uint64_t offset = 0; offset < notes.p_memsz && memory.Fill(address + offset, note);
       offset = aligned(aligned(offset + sizeof note.header + note.header.n_namesz) +
                        note.header.n_descsz)) {
    if (note.header.n_type == NT_GNU_BUILD_ID && note.header.n_descsz <= note.id.size() &&
        note.name == std::array<char, 4>{"GNU"}) {
      return fmt::format("{:02x}",
                         fmt::join(note.id.begin(), note.id.begin() + note.header.n_descsz, ""));
    }
  }
  return "";
}

// From memory, since the file may have been replaced.
std::optional<ElfImage> ReadElfImage(const ProcFile& memory, uint64_t start) {
  Elf64_Ehdr header{};
  if (!memory.Fill(start, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return std::nullopt;
  std::optional<ElfImage> image;
  Elf64_Phdr part{};
  for (size_t index = 0;
       index < header.e_phnum && memory.Fill(start + header.e_phoff + index * sizeof part, part);
       ++index) {
    if (part.p_type == PT_LOAD && !image) image = {start - (part.p_vaddr - part.p_offset), ""};
    if (part.p_type == PT_NOTE && image && image->build_id.empty())
      image->build_id = BuildIdAmongNotes(memory, image->bias + part.p_vaddr, part);
  }
  return image;
}

std::string ReadOwnMaps() {
  const ProcFile file("/proc/self/maps");
  std::string text;
  std::array<char, 4096> buffer;
  for (std::string_view more; !(more = file.ReadAt(text.size(), buffer)).empty();) text += more;
  return text;
}

}  // namespace

CodeModules ListModules() {
  constexpr size_t kMaxPathBytes = 3900;  // So that a name table takes it.
  const ProcFile memory("/proc/self/mem");
  CodeModules modules;
  std::string first_path;  // Of the latest mapping of a file's start, which has its headers.
  uint64_t first_address = 0;
  std::istringstream lines(ReadOwnMaps());
  for (std::string line; std::getline(lines, line);) {
    uint64_t begin = 0;
    uint64_t end = 0;
    uint64_t offset = 0;
    std::array<char, 5> access{};
    int path_start = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel's numbers fit.
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &begin,
                    &end, access.data(), &offset, &path_start) != 4 ||
        path_start == 0) {
      continue;
    }
    const std::string path = line.substr(static_cast<size_t>(path_start));
    // A small file's later parts may be mapped from its first page too.
    if (offset == 0 && path != first_path) {
      first_path = path;
      first_address = begin;
    }
    if (access[2] != 'x' || path.empty() || path != first_path) continue;
    if (const std::optional<ElfImage> image = ReadElfImage(memory, first_address)) {
      // The file that has taken its place may be the same again, as its build id will show.
      const std::string_view name = std::string_view(path).substr(0, path.rfind(" (deleted)"));
      modules.push_back({begin, end, image->bias,
                         fmt::format("{} {}", image->build_id, name.substr(0, kMaxPathBytes))});
    }
  }
  return modules;
}

const CodeModule* FindModule(const CodeModules& modules, uint64_t address) {
  const auto found =
      std::partition_point(modules.begin(), modules.end(),
                           [address](const CodeModule& each) { return each.end <= address; });
  return found != modules.end() && found->begin <= address ? &*found : nullptr;
}

}  // namespace stint
