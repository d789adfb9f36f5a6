// The text report's tables of device work.
#pragma once

#include <vector>

#include "analysis/attribution/device_rows.h"
#include "render/text/text_table.h"

namespace stint {

TextTable OpTable(const std::vector<OpRow>& rows);
TextTable DeviceTable(const std::vector<DeviceStats>& rows);

}  // namespace stint
