#include "base/os/launcher.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace stint {
namespace {

bool HasVariable(const char* variable) { return secure_getenv(variable) != nullptr; }

std::optional<uint32_t> NumberInVariable(const char* variable) {
  const char* const text = secure_getenv(variable);
  if (text == nullptr) return std::nullopt;
  const char* const end = text + std::strlen(text);
  int32_t number = 0;
  const auto [stop, error] = std::from_chars(text, end, number);
  if (error != std::errc() || stop != end || number < 0) return std::nullopt;
  return static_cast<uint32_t>(number);
}

std::optional<LaunchedRank> RankInVariables(const char* rank, const char* size) {
  const std::optional<uint32_t> index = NumberInVariable(rank);
  if (!index) return std::nullopt;
  const uint32_t world_size = NumberInVariable(size).value_or(0);
  return LaunchedRank{*index, world_size > *index ? world_size : 0};
}

std::optional<LaunchedRank> SlurmRank() {
  // SLURM_NTASKS may be the whole allocation's.
  const char* const size =
      HasVariable("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS";
  const std::optional<LaunchedRank> rank = RankInVariables("SLURM_PROCID", size);
  // A batch script is given rank 0 too, although only srun starts the others.
  const bool is_batch_script = rank && rank->index == 0 && HasVariable("SLURM_JOB_ID") &&
                               !HasVariable("SLURM_STEP_ID") &&
                               !HasVariable("SLURM_STEP_NUM_TASKS");
  return is_batch_script ? std::nullopt : rank;
}

// These launchers seldom give a size. srun sets their variables too, and then its own say more.
std::optional<LaunchedRank> SizelessOrSlurmRank() {
  const std::optional<LaunchedRank> slurm = SlurmRank();
  // In a program that was started alone, Open MPI's MPI_Init sets PMIX_RANK and this.
  if (HasVariable("OMPI_APP_CTX_NUM_PROCS")) return slurm;
  for (const char* variable : {"PMI_ID", "PMIX_RANK", "PALS_RANKID"}) {
    std::optional<LaunchedRank> rank = RankInVariables(variable, "PMI_SIZE");
    if (!rank || (slurm && slurm->index == rank->index)) continue;
    rank->may_have_peers = rank->world_size == 0;
    return rank;
  }
  return slurm;
}

}  // namespace

std::optional<LaunchedRank> ReadLaunchedRank() {
  // Under mpirun, Slurm's variables are those of mpirun's daemon on the host.
  std::optional<LaunchedRank> task =
      RankInVariables("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
  if (!task) task = RankInVariables("PMI_RANK", "PMI_SIZE");
  if (!task) task = SizelessOrSlurmRank();

  const std::optional<LaunchedRank> worker = RankInVariables("RANK", "WORLD_SIZE");
  if (!worker || !task) return worker ? worker : task;
  // Container schedulers set RANK for a whole host, so it counts only if torchrun set it, or if it
  // tells more processes apart.
  const bool is_inner = HasVariable("TORCHELASTIC_RUN_ID") || !task->has_peers() ||
                        worker->world_size > std::max(task->world_size, task->index + 1);
  return is_inner ? worker : task;
}

}  // namespace stint
