# Joins the HTML report's files into one page, and writes the definitions for render/html/html_page.h.
#   cmake -DPAGE=page.html -DSTYLES=a.css;b.css -DSCRIPTS=a.js;b.js -DOUTPUT=page.cc -P EmbedPage.cmake
cmake_minimum_required(VERSION 3.22)

function(join_files result)
  set(joined "\n")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" text)
    string(APPEND joined "${text}\n")
  endforeach()
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

# The page's Content-Security-Policy allows its own style and script by their SHA-256, in base 64.
function(policy_hash result text)
  set(digits "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
  string(SHA256 hex "${text}")
  set(encoded "")
  foreach(at RANGE 0 63 3)  # Three hexadecimal digits make two of base 64.
    string(SUBSTRING "${hex}00" ${at} 3 bits)
    foreach(shift 6 0)
      math(EXPR index "(0x${bits} >> ${shift}) & 63")
      string(SUBSTRING "${digits}" ${index} 1 digit)
      string(APPEND encoded "${digit}")
    endforeach()
  endforeach()
  string(SUBSTRING "${encoded}" 0 43 encoded)
  set(${result} "sha256-${encoded}=" PARENT_SCOPE)
endfunction()

join_files(STYLE ${STYLES})
join_files(SCRIPT ${SCRIPTS})
policy_hash(STYLE_HASH "${STYLE}")
policy_hash(SCRIPT_HASH "${SCRIPT}")
set(DATA ")stint_page\";\nconst std::string_view kPageAfterData = R\"stint_page(")
file(READ "${PAGE}" page)
foreach(part DATA STYLE_HASH SCRIPT_HASH STYLE SCRIPT)
  string(REPLACE "@${part}@" "${${part}}" page "${page}")
endforeach()
file(WRITE "${OUTPUT}" "// Made by EmbedPage.cmake from src/render/html/page.
#include \"render/html/html_page.h\"
namespace stint::html {
const std::string_view kPageBeforeData = R\"stint_page(${page})stint_page\";
}
")
