#pragma once

namespace null_driver {

/// Gives back what pools hold above their release thresholds, as every synchronisation does.
void trim_pools();

}  // namespace null_driver
