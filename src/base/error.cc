#include "base/error.h"

#include <clocale>
#include <cstring>

namespace stint {

std::string ErrnoText(int error) {
  static auto* const kPlainLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  return strerror_l(error, kPlainLocale);
}

}  // namespace stint
