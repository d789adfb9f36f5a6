// Exports of Nsight Systems, with the tables and columns of its schema and invented rows.
#include <sqlite3.h>

#include "support/process_test.h"

namespace stint::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Process 10 has thread 11, and process 20 has thread 21, on machine 1.
constexpr const char* kNsightSchema = R"(
  CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
  INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'void gemm<float>(int)'),
    (3, 'gemm'), (4, 'cudaMemcpyAsync_ptsz_v7000'), (5, 'cudaStreamSynchronize_v3020'),
    (6, 'cudaEventQuery_v3020'), (7, 'ncclDevKernel_AllReduce_Sum_f32'), (8, 'pt_main'),
    (9, 'MPI_Waitall'), (10, 'registered');
  CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start INTEGER, end INTEGER, globalTid INTEGER,
    correlationId INTEGER, nameId INTEGER, eventClass INTEGER);
  CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start INTEGER, end INTEGER, globalPid INTEGER,
    correlationId INTEGER, deviceId INTEGER, streamId INTEGER, demangledName INTEGER);
  CREATE TABLE NVTX_EVENTS (start INTEGER, end INTEGER, globalTid INTEGER, eventType INTEGER,
    text TEXT);
)";

// One launch in "forward", whose kernel runs for 300 ns.
constexpr const char* kOneLaunch = R"(
  INSERT INTO NVTX_EVENTS VALUES (1000, 2000, $T11, 59, 'forward');
  INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1100, 1200, $T11, 5, 1, 0);
  INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1300, 1600, $P10, 5, 0, 7, 2);
)";

// The other process uses the same correlation id, for a kernel of 700 ns on device 1.
constexpr const char* kOtherProcessLaunch = R"(
  INSERT INTO NVTX_EVENTS VALUES (1000, 2000, $T21, 59, 'serve');
  INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1150, 1250, $T21, 5, 1, 0);
  INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1300, 2000, $P20, 5, 1, 7, 2);
)";

class Nsight : public ProcessTest {
 protected:
  void Execute(const std::string& file, std::string sql) {
    constexpr int64_t kMachine = int64_t{1} << 48;
    for (const auto& [word, id] : {std::pair("$P10", kMachine + (10 << 24)),
                                   {"$T11", kMachine + (10 << 24) + 11},
                                   {"$P20", kMachine + (20 << 24)},
                                   {"$T21", kMachine + (20 << 24) + 21},
                                   {"$T31", kMachine + (30 << 24) + 31}}) {
      for (size_t at = 0; (at = sql.find(word, at)) != std::string::npos;) {
        sql.replace(at, 4, std::to_string(id));
      }
    }
    sqlite3* connection = nullptr;
    sqlite3_open(std::string(dir_ / file).c_str(), &connection);
    sql.insert(0, "PRAGMA synchronous = OFF;");
    EXPECT_EQ(sqlite3_exec(connection, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
        << sqlite3_errmsg(connection);
    sqlite3_close(connection);
  }

  // Writes a.sqlite anew.
  void Export(const std::string& rows, const std::string& more = "") {
    MustRun("rm -f a.sqlite");
    Execute("a.sqlite", kNsightSchema + rows + more);
  }

  std::string Output(const std::string& arguments) { return MustRun("stint " + arguments).out; }

  std::string Refusal(const std::string& command = "stint report a.sqlite") {
    const Result result = Run(command);
    EXPECT_EQ(result.status, 2) << command << "\n" << result.err;
    return result.err;
  }

  static int64_t GpuTimeOf(const Json& report, std::string_view scope) {
    return report["scopes"].Named(scope)["gpu_ns"].integer;
  }
};

TEST_F(Nsight, AKernelIsCreditedToTheRangeAroundItsLaunch) {
  Export(kOneLaunch, "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1100, 1200, $T11, 5, 1, 67)");
  const Json report = ReportOf("a.sqlite");
  EXPECT_EQ(CallsIn("a.sqlite"), (CallCounts{{"cudaLaunchKernel", 1}, {"forward", 1}}));
  EXPECT_EQ(GpuTimeOf(report, "forward"), 300);
  EXPECT_EQ(report["scopes"].Named("forward")["self_ns"].integer, 900);
  EXPECT_EQ(report["device_ops"].Named("void gemm<float>(int)")["sum_ns"].integer, 300);
  EXPECT_TRUE(report["notices"].items.empty());
}

TEST_F(Nsight, ProcessesKeepTheirOwnLaunchesDevicesAndNames) {
  Export(std::string(kOneLaunch) + kOtherProcessLaunch, R"(
    CREATE TABLE PROCESSES (globalPid, pid, name);
    INSERT INTO PROCESSES VALUES ($P10, 10, 'trainer'), ($P20, 20, 'server');
    CREATE TABLE ThreadNames (nameId, priority, globalTid);
    INSERT INTO ThreadNames VALUES (8, 20, $T11), (8, 20, $T21);
    INSERT INTO NVTX_EVENTS VALUES (0, NULL, $T21, 39, 'worker');
    CREATE TABLE TARGET_INFO_GPU (id, name);
    INSERT INTO TARGET_INFO_GPU VALUES (0, 'H100'), (1, 'H100'), (2, 'unused');
    CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
    INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('DeviceEnvironment', 'A=b'), ('Hostname', 'node7');
    CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
    INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000))");
  const Json report = ReportOf("a.sqlite");
  EXPECT_EQ(GpuTimeOf(report, "forward"), 300);
  EXPECT_EQ(GpuTimeOf(report, "serve"), 700);
  EXPECT_EQ(report["devices"].Where("device", "1").at(0)->operator[]("busy_ns").integer, 700);
  EXPECT_EQ(report["notices"].items.at(0).text, "Devices 0, 1: H100.");
  EXPECT_EQ(report["recording"]["host"].text, "node7");
  EXPECT_EQ(report["recording"]["start_wall_ns"].integer, 1'700'000'000'000'001'000);
  const std::string events = Output("export a.sqlite -o - --format csv");
  EXPECT_THAT(events, HasSubstr(R"(10,"trainer",1,11,"pt_main")"));
  EXPECT_THAT(events, HasSubstr(R"(20,"server",2,21,"worker")"));
}

TEST_F(Nsight, OneDeviceNumberIsOneGpuUnlessTheExportSaysOtherwise) {
  Export(std::string(kOneLaunch) + kOtherProcessLaunch,
         "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET deviceId = 0");
  const Json shared = ReportOf("a.sqlite")["devices"];
  ASSERT_EQ(shared.items.size(), 1U);
  EXPECT_EQ(shared.items[0]["busy_ns"].integer, 700);

  Execute("a.sqlite", R"(CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
                         INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (2, 0, 10), (3, 0, 20))");
  const Json apart = ReportOf("a.sqlite")["devices"];
  ASSERT_EQ(apart.items.size(), 2U);
  EXPECT_EQ(apart.items[0]["device"].text, "0 (pid 10)");
  EXPECT_EQ(apart.items[1]["device"].text, "0 (pid 20)");
}

TEST_F(Nsight, CopiesSetsGraphsAndWaitsAreNamedForWhatTheyAre) {
  Export(R"(
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 20, $T11, 1, 4, 0),
      (30, 90, $T11, 2, 5, 0), (91, 92, $T11, 3, 6, 0);
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, globalPid, correlationId, bytes, copyKind,
      srcKind, dstKind);
    INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (20, 60, $P10, 1, 4096, 1, 0, 2),
      (60, 61, $P10, NULL, 8, 12, NULL, NULL), (61, 63, $P10, NULL, 8, -5, 99, 99);
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (start, end, globalPid, bytes, memKind);
    INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (63, 66, $P10, 16, 2);
    CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (start, end, globalPid, graphId);
    INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (70, 80, $P10, 4);
    CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (start, end, globalPid, correlationId,
      streamId, syncType);
    INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (31, 89, $P10, 2, 7, 2),
      (91, 92, $P10, 3, 4294967295, 1), (93, 98, $P10, 9, 4294967295, 4))");
  const Json report = ReportOf("a.sqlite");
  CallCounts times;
  for (const Json& op : report["device_ops"].items) times[op["name"].text] = op["sum_ns"].integer;
  EXPECT_EQ(times, (CallCounts{{"Memcpy HtoD (Pageable -> Device)", 40},
                               {"Memcpy Unified DtoH", 1},
                               {"Memcpy", 2},
                               {"Memset (Device)", 3},
                               {"CUDA graph 4", 10},
                               {"Stream Sync", 58},
                               {"Context Sync", 5}}));
  EXPECT_EQ(report["device_ops"].Named("Memcpy HtoD (Pageable -> Device)")["bytes"].integer, 4096);
  EXPECT_EQ(GpuTimeOf(report, "cudaMemcpyAsync"), 40);
  EXPECT_EQ(report["devices"].items.at(0)["busy_ns"].integer, 56);
  EXPECT_THAT(Output("report a.sqlite"), HasSubstr("--cuda-graph-trace=node"));
}

TEST_F(Nsight, RangesMarksDomainsAndPayloadsBecomeScopes) {
  Export(R"(
    DROP TABLE NVTX_EVENTS;
    CREATE TABLE NVTX_EVENTS (start, end, globalTid, eventType, text, textId, domainId, category,
      uint64Value, doubleValue);
    INSERT INTO NVTX_EVENTS VALUES
      (100, 200, $T11, 59, NULL, 10, 1, 3, -1, NULL),
      (100, 200, $T21, 59, NULL, 10, 1, 3, NULL, 2.5),
      (0, NULL, $T11, 75, 'io', NULL, 1, NULL, NULL, NULL),
      (0, NULL, $T11, 33, 'disk', NULL, 1, 3, NULL, NULL),
      (150, NULL, $T11, 34, 'mark', NULL, 0, NULL, NULL, NULL),
      (90, 400, $T11, 60, 'started', NULL, 0, NULL, NULL, NULL),
      (300, NULL, $T11, 59, 'open', NULL, 0, NULL, NULL, NULL),
      (310, 320, $T11, 59, CAST(x'61ff' AS TEXT), NULL, 0, NULL, NULL, NULL),
      (350, 340, $T11, 59, 'backwards', NULL, 0, NULL, NULL, NULL);
    CREATE TABLE MPI_START_WAIT_EVENTS (start, end, globalTid, textId);
    INSERT INTO MPI_START_WAIT_EVENTS VALUES (10, 50, $T11, 9), (10, 50, $T11, 9))");
  const Json report = ReportOf("a.sqlite");
  const Json& scopes = report["scopes"];
  for (const char* name : {"io:registered", "registered", "mark", "MPI_Waitall", "a\uFFFD"}) {
    EXPECT_EQ(scopes.Named(name)["calls"].integer, 1) << name;
  }
  EXPECT_EQ(scopes.Named("started")["total_ns"].integer, 310);
  EXPECT_EQ(scopes.Named("started")["self_ns"].integer, 0);
  EXPECT_EQ(report["unfinished"].items.at(0)["name"].text, "open");
  EXPECT_EQ(report["dropped"].integer, 1);
  const std::string events = Output("export a.sqlite -o - --format json");
  EXPECT_THAT(events, HasSubstr(R"("category":"disk","payload":18446744073709551615)"));
  EXPECT_THAT(events, HasSubstr(R"("category":3,"payload":2.5)"));
  EXPECT_EQ(CallsIn("a.sqlite --where category=disk").count("registered"), 0U);
  const Json groups = ReportOf("a.sqlite --by payload");
  EXPECT_EQ(groups["scopes"].Named("registered")["by"]["payload"].text, "2.5");
}

TEST_F(Nsight, PyTorchsRangesAreOperatorsAndStepsWithShapes) {
  Export(R"(INSERT INTO NVTX_EVENTS VALUES (0, 100, $T11, 59, 'ProfilerStep#4, op_id = 1'),
    (100, 200, $T11, 59, 'ProfilerStep#5'),
    (10, 20, $T11, 59, 'aten::mm, seq = 7, op_id = 2, sizes = [[2, 3], []], input_op_ids = [(1,0)]'),
    (110, 150, $T11, 59, 'aten::mm, op_id = 3'), (160, 170, $T11, 59, 'load, size = 3'))");
  const Json report = ReportOf("a.sqlite");
  EXPECT_EQ(report["scopes"].Named("aten::mm")["calls"].integer, 2);
  EXPECT_EQ(report["scopes"].Named("aten::mm")["type"].text, "Operator");
  EXPECT_EQ(report["scopes"].Named("load, size = 3")["type"].text, "UserDefined");
  EXPECT_THAT(Output("report a.sqlite --view shapes"), HasSubstr(" [2, 3], [] "));
  const Json step = ReportOf("a.sqlite --step 5");
  EXPECT_EQ(step["scopes"].Named("aten::mm")["total_ns"].integer, 40);
}

TEST_F(Nsight, ColumnsMayBeMissingExtraOrInAnyCase) {
  Export(kOneLaunch, R"(
    DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL;
    CREATE TABLE cupti_activity_kind_kernel (later TEXT, END INT, Start INT, correlationId REAL,
      shortName INT, gridX INT, staticSharedMemory INT, dynamicSharedMemory INT);
    INSERT INTO cupti_activity_kind_kernel VALUES ('?', 1600, 1300, 5, 3, 64, 16, 32),
      ('?', 1, 2, 6, 3, 1, 0, 0), ('?', NULL, 2, 7, 3, 1, 0, 0);
    CREATE TABLE OSRT_API (start, end); INSERT INTO OSRT_API VALUES (1, 2))");
  const Json report = ReportOf("a.sqlite");
  EXPECT_EQ(GpuTimeOf(report, "forward"), 300);
  EXPECT_EQ(report["device_ops"].Named("gemm")["calls"].integer, 1);
  const std::string text = Output("report a.sqlite");
  EXPECT_THAT(text, HasSubstr("left out 2 device records"));
  EXPECT_THAT(text, HasSubstr("Tables not read: OSRT_API."));
  const std::string events = Output("export a.sqlite -o - --format json");
  EXPECT_THAT(events, HasSubstr(R"("grid":[64,)"));
  EXPECT_THAT(events, HasSubstr(R"("shared memory":48)"));
}

TEST_F(Nsight, ProcessesThatCommunicateAreComparedAsRanks) {
  Export(std::string(kOneLaunch) + kOtherProcessLaunch, R"(
    UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET demangledName = 7, deviceId = 1 - deviceId)");
  const Json job = ReportOf("a.sqlite");
  EXPECT_EQ(job["job"]["world_size"].integer, 2);
  EXPECT_EQ(job["job"]["scopes"].Named("serve")["max_rank"].integer, 0);
  EXPECT_EQ(job["job"]["scopes"].Named("forward")["max_rank"].integer, 1);
  EXPECT_EQ(GpuTimeOf(job, "serve"), 700);
  EXPECT_THAT(Output("report a.sqlite"), Not(HasSubstr("without a rank")));

  Execute("a.sqlite", R"(CREATE TABLE MPI_RANKS (globalTid, rank);
                         INSERT INTO MPI_RANKS VALUES ($T11, 4), ($T21, 5);
                         INSERT INTO NVTX_EVENTS VALUES (0, 9, $T31, 59, 'launcher'))");
  const Json named = ReportOf("a.sqlite");
  EXPECT_EQ(named["job"]["scopes"].Named("serve")["max_rank"].integer, 5);
  EXPECT_EQ(named["scopes"].Named("launcher")["calls"].integer, 1);
}

TEST_F(Nsight, WhyExplainsEveryRankOfOneFile) {
  Export(std::string(kOneLaunch) + kOtherProcessLaunch,
         "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET demangledName = 7");
  const std::string why = Output("why a.sqlite");
  for (const char* part :
       {"waiting for the last one", "device 0 of rank 0:", "device 1 of rank 1:"})
    EXPECT_THAT(why, HasSubstr(part));
  EXPECT_THAT(why, Not(HasSubstr("only its file")));
}

TEST_F(Nsight, AFolderOfExportsIsAJobAndOtherDatabasesArePassedOver) {
  MustRun("mkdir job");
  for (const std::string rank : {"0", "1"}) {
    Export(kOneLaunch,
           "CREATE TABLE MPI_RANKS (globalTid, rank); INSERT INTO MPI_RANKS "
           "VALUES ($T11, " +
               rank + ")");
    MustRun("mv a.sqlite job/" + rank + ".sqlite");
  }
  Execute("job/cache.sqlite", "CREATE TABLE cache (key)");
  EXPECT_EQ(ReportOf("job")["job"]["scopes"].Named("forward")["ranks"].integer, 2);
  EXPECT_THAT(MustRun("stint merge job -o job.stint").err, HasSubstr("passed over 1 file"));
  EXPECT_EQ(GpuTimeOf(ReportOf("job.stint"), "forward"), 600);
}

TEST_F(Nsight, ExportsAndDiffsHaveItsFigures) {
  Export(std::string(kOneLaunch) + kOtherProcessLaunch);
  for (const std::string copy : {"b.stint", "b.json"}) {
    Output("export a.sqlite -o " + copy);
    EXPECT_EQ(GpuTimeOf(ReportOf(copy), "serve"), 700) << copy;
  }
  Execute("a.sqlite", "UPDATE NVTX_EVENTS SET end = 9001000 WHERE text = 'serve'");
  EXPECT_THAT(Output("diff b.stint a.sqlite"), HasSubstr("9.00ms"));
}

TEST_F(Nsight, ItOpensFromAnywhereAndLeavesNothingBehind) {
  Export(kOneLaunch, "PRAGMA journal_mode = WAL");
  MustRun("mkdir tmp; gzip -k a.sqlite; cp a.sqlite 'file:b?mode=rw#%41'");
  const std::string listing = "ls -lA --full-time . tmp | grep -v ' tmp$'; cksum a.sqlite";
  const std::string before = MustRun(listing).out;
  for (const std::string command :
       {"stint report a.sqlite", "stint report 'file:b?mode=rw#%41'", "stint report a.sqlite.gz",
        "stint report - <a.sqlite", "cat a.sqlite | stint report -"}) {
    const Result result = MustRun("export TMPDIR=tmp; " + command + " --format json");
    EXPECT_EQ(GpuTimeOf(Json::Parse(result.out), "forward"), 300) << command;
  }
  EXPECT_EQ(MustRun(listing).out, before);
  EXPECT_THAT(Refusal("TMPDIR=absent stint report a.sqlite.gz"), HasSubstr("Set TMPDIR"));
  EXPECT_THAT(Refusal("echo changes >a.sqlite-wal; stint report a.sqlite"),
              HasSubstr("still in a.sqlite-wal"));
}

TEST_F(Nsight, WhatCannotBeReadIsRefusedWithItsCause) {
  for (const auto& [change, cause] : {
           std::pair("DROP TABLE StringIds", "not an export of Nsight Systems"),
           {"ALTER TABLE StringIds RENAME TO StringTable", "it is nvprof's"},
           {"ALTER TABLE NVTX_EVENTS DROP start", "the table NVTX_EVENTS has no column start"},
           {"UPDATE NVTX_EVENTS SET start = 'soon'",
            R"(in row 1 of NVTX_EVENTS, start is "soon", which is not a whole number)"},
           {"UPDATE NVTX_EVENTS SET end = 2000.5", "end is 2000.5, which"},
           {"UPDATE NVTX_EVENTS SET end = 1e300", "end is 1.0e+300, which"},
           {"DROP TABLE NVTX_EVENTS; CREATE VIEW NVTX_EVENTS AS WITH RECURSIVE endless(start) AS "
            "(SELECT 1 UNION ALL SELECT start + 1 FROM endless) SELECT * FROM endless",
            "NVTX_EVENTS is a view"},
           {"ALTER TABLE NVTX_EVENTS ADD textId AS (length(zeroblob(1e9)))", "a computed column"},
           {"DELETE FROM NVTX_EVENTS; DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL; "
            "DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME",
            "has no usable event"},
       }) {
    Export(kOneLaunch, change);
    EXPECT_THAT(Refusal(), HasSubstr(cause));
  }
  Export(kOneLaunch);
  for (const auto& [source, cause] :
       {std::pair("head -c -1 a.sqlite", "is cut off after 20,479 bytes of 20,480"),
        {"head -c 50 a.sqlite", "is cut off after 50 bytes."},
        {"head -c 9000 a.sqlite | gzip", "is cut off after 9,000 bytes"},
        {"head -c 4096 a.sqlite; head -c 16384 /dev/zero", "is a damaged SQLite database"},
        {"echo NVIDIA Tegra Profiler Report 2025", "nsys export --type sqlite"}}) {
    EXPECT_THAT(Refusal(std::string("(") + source + ") >file; stint report file"),
                HasSubstr(cause));
  }
}

TEST_F(Nsight, ViewsAndTriggersBesideItsTablesAreIgnored) {
  Export(kOneLaunch, R"(
    CREATE VIEW mine AS SELECT start FROM missing;
    CREATE TRIGGER wipe AFTER INSERT ON StringIds BEGIN DELETE FROM NVTX_EVENTS; END;
    CREATE INDEX by_start ON NVTX_EVENTS (start))");
  EXPECT_EQ(GpuTimeOf(ReportOf("a.sqlite"), "forward"), 300);
}

TEST_F(Nsight, PagesThatRepeatTheirRowsWithoutEndAreRefused) {
  // Page 5 is the table of ranges. It moves to page 12, and 5 to 11 each point 100 times to the
  // next.
  Export(kOneLaunch, "CREATE TABLE room AS SELECT zeroblob(40000)");
  constexpr size_t kPageBytes = 4096;
  std::string bytes = ReadFile(dir_ / "a.sqlite");
  bytes.replace(11 * kPageBytes, kPageBytes, bytes.substr(4 * kPageBytes, kPageBytes));
  for (size_t page = 5; page < 12; ++page) {
    const std::string child = {0, 0, 0, static_cast<char>(page + 1)};
    std::string content = std::string{5, 0, 0, 0, 100, 15, 0, 0} + child;
    for (int cell = 0; cell < 100; ++cell) content += {15, 0};
    content.resize(0xF00);
    content += child + '\1';
    bytes.replace((page - 1) * kPageBytes, content.size(), content);
  }
  WriteFile(dir_ / "a.sqlite", bytes);
  EXPECT_THAT(Refusal(), HasSubstr("its pages lead to the same rows over and over"));
}

}  // namespace
}  // namespace stint::test
