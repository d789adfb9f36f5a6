// The files in html/ as one page, cut in two where its data goes. cmake/EmbedPage.cmake defines it.
#pragma once

#include <string_view>

namespace stint::html {

extern const std::string_view kPageBeforeData;
extern const std::string_view kPageAfterData;

}  // namespace stint::html
