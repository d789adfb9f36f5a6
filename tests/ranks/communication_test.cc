// What counts as communication.

#include "trace/model/communication.h"

#include "support/process_test.h"
#include "trace/model/event.h"

namespace stint::test {
namespace {

TEST(Communication, IsKnownByLibraryOrCollective) {
  for (const char* name :
       {"ncclDevKernel_Broadcast_RING_LL(ncclDevComm*)", "_Z14ncclKernel_SumP8ncclWork",
        "rccl_main_kernel(void*)", "MPI_Bcast", "c10d::broadcast_", "all-reduce-start.1",
        "void vllm::cross_device_reduce_2stage<__half, 8>(vllm::RankData*)",
        "void deep_ep::intranode::combine<8>(int4*)",
        "void dpsk::ep::internode::dispatch_ll<true>(void*)",
        "void (anonymous namespace)::one_shot_all_reduce_kernel<float>(float*)",
        "torch/distributed/distributed_c10d.py(1534): all_reduce"}) {
    EXPECT_TRUE(IsCommunication({name})) << name;
  }
  for (const char* name :
       {"", "broadcast", "small_gather", "compile", "dpsk::gemm::fp8_gemm_kernel",
        "void at::native::reduce_kernel<512, AllReduceOp>(ncclComm*)",
        "triton_poi_fused_all_reduce_add_3", "test_allreduce.py(3): main"}) {
    EXPECT_FALSE(IsCommunication({name})) << name;
  }
  EXPECT_TRUE(IsCommunication({"halo", TracerEventType::Communication}));
}

TEST(Communication, ANameThatOnlyMentionsItIsTheWeakestEvidence) {
  using Evidence = CommunicationEvidence;
  for (const auto& [name, evidence] : {std::pair("gloo:all_reduce", Evidence::kStated),
                                       {"MPI_Bcast", Evidence::kNamed},
                                       {"AllReduce 2", Evidence::kNamed},
                                       {"prepare_allreduce_buckets", Evidence::kMentioned},
                                       {"allreduce_setup", Evidence::kMentioned},
                                       {"fill_mpi_buffers", Evidence::kMentioned}}) {
    EXPECT_EQ(EvidenceOfCommunication({name}), evidence) << name;
  }
}

class CommunicationInATrace : public ProcessTest {
 protected:
  void SetUp() override {
    WriteFile(dir_ / "a.json", R"([
      {"ph":"X","cat":"cpu_op","name":"c10d::allreduce_","pid":9,"tid":9,"ts":0,"dur":5},
      {"ph":"X","cat":"kernel","name":"gemm","ts":10,"dur":40,"args":{"device":0,"stream":1}},
      {"ph":"X","cat":"kernel","name":"halo_swap","ts":60,"dur":7,"args":{"device":0,"stream":1}},
      {"ph":"X","cat":"kernel","name":"opaque","ts":40,"dur":20,
       "args":{"device":0,"stream":2,"Collective name":"allreduce"}}])");
  }

  static int64_t CommunicationIn(const Json& report) {
    return report["devices"].items.at(0)["comm_busy_ns"].integer;
  }
};

TEST_F(CommunicationInATrace, ItsOwnEvidenceCountsAndOutlastsAnExport) {
  MustRun("stint export a.json -o b.stint && stint export b.stint -o c.json");
  for (const char* file : {"a.json", "b.stint", "c.json"}) {
    const Json report = ReportOf(file);
    EXPECT_EQ(CommunicationIn(report), 20'000) << file;
    EXPECT_EQ(report["scopes"].Named("c10d::allreduce_")["type"].text, "Communication") << file;
  }
}

TEST_F(CommunicationInATrace, TheUserCanAddNames) {
  EXPECT_EQ(CommunicationIn(ReportOf("a.json --communication 'ring,, halo'")), 27'000);
  const Result result = MustRun("STINT_COMMUNICATION=halo stint report a.json --format json");
  EXPECT_EQ(CommunicationIn(Json::Parse(result.out)), 27'000);
}

}  // namespace
}  // namespace stint::test
