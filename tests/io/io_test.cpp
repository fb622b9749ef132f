#include <cmath>
#include <cstring>

#include "fixture.hpp"
#include "io/convert.hpp"
#include "io/npy_header.hpp"
#include "io/output_file.hpp"
#include "io/zip.hpp"

namespace weft::io {
namespace {

std::string dictionary(const std::string& descr, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }";
}

std::string npy(const std::string& header, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

template <class T>
std::string bytes_of(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

std::vector<double> values_of(const Datum& datum) {
  if (datum.rank == 0) return {datum.scalar.as_float()};
  std::vector<double> values;
  for (std::int64_t i = 0; i < datum.count(); ++i) {
    values.push_back(Scalar::load(datum.element(), datum.data() + i * byte_size(datum.element())).as_float());
  }
  return values;
}

std::vector<std::int64_t> shape_of(const Datum& datum) { return {datum.shape().begin(), datum.shape().end()}; }

/// Reads a plain array as the type that it has.
Datum read_npy(const std::string& path) {
  const Source source = open_source(path, {});
  const NpyHeader header = read_npy_header(source);
  const ValueType type = array(header.fields.at(0).element.value_or(ScalarType::F64), std::ssize(header.shape));
  return read_as(Format::Npy, source, type).front();
}

class Io : public Files {
 protected:
  Datum read(const std::string& bytes) const { return read_npy(folder.write("in.npy", bytes)); }

  std::string archive(const std::vector<ZipMember>& members) const {
    OutputFile file(folder.path("made.npz"));
    write_zip(file, members);
    file.commit();
    return folder.read("made.npz");
  }

  template <class T>
  Datum vector_of(const std::string& code, std::initializer_list<T> values) const {
    return read(npy(dictionary("'" + code + "'", "(" + std::to_string(values.size()) + ",)"), bytes_of(values)));
  }
};

TEST_F(Io, ReadsEveryHeaderVersion) {
  for (const char version : {1, 2, 3}) {
    const Datum datum = read(npy(dictionary("'<i2'", "(1, 2)"), bytes_of<std::int16_t>({-3, 7}), version));
    EXPECT_EQ(datum.element(), ScalarType::I16);
    EXPECT_THAT(shape_of(datum), ElementsAre(1, 2));
    EXPECT_THAT(values_of(datum), ElementsAre(-3, 7));
  }
}

TEST_F(Io, ReadsHeadersOfOtherWriters) {
  EXPECT_THAT(values_of(read(npy(R"({"shape":(2L,),"fortran_order":False,"descr":"u1"})", "\1\2"))), ElementsAre(1, 2));
}

TEST_F(Io, SwapsBigEndianData) {
  EXPECT_THAT(values_of(read(npy(dictionary("'>i4'", "(2,)"), "\0\0\1\2\xff\xff\xff\xfe"s))), ElementsAre(258, -2));
  EXPECT_THAT(values_of(read(npy(dictionary("'>f8'", "()"), "\x3f\xf8\0\0\0\0\0\0"s))), ElementsAre(1.5));
}

TEST_F(Io, ReordersFortranData) {
  const Datum datum = read(npy(dictionary("'|u1'", "(2, 3, 2)", "True"), "\0\1\2\3\4\5\6\7\10\11\12\13"s));
  EXPECT_THAT(shape_of(datum), ElementsAre(2, 3, 2));
  EXPECT_THAT(values_of(datum), ElementsAre(0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11));
}

TEST_F(Io, ReadsEmptyArraysWhateverTheirOtherSizes) {
  const Datum datum = read(npy(dictionary("'<f4'", "(4611686018427387904, 0, 8)", "True"), ""));
  EXPECT_THAT(shape_of(datum), ElementsAre(std::int64_t{1} << 62, 0, 8));
}

TEST_F(Io, MakesEveryTrueBoolOne) {
  const Datum datum = read(npy(dictionary("'|b1'", "(3,)"), "\0\1\xff"s));
  EXPECT_EQ(std::memcmp(datum.data(), "\0\1\1", 3), 0);
}

TEST_F(Io, RefusalsNameTheFileAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "the file is empty"},
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\3\4 and so on", "zip archive"},
      {npy(dictionary("'<f4'", "()"), "1234", 4), "version 4.0"},
      {npy(dictionary("'<f4'", "(3,)"), "12345"), "its data needs 12 bytes, but has 5"},
      {npy(dictionary("'<f8'", "(1000000000000,)"), ""), "truncated"},
      {npy(dictionary("'<f8'", "(4294967296, 4294967296)"), ""), "does not fit"},
      {npy(dictionary("'<f4'", "(-1,)"), ""), "a size in 'shape'"},
      {npy(dictionary("'|O'", "(1,)"), "pickle"), "Python objects"},
      {npy(dictionary("[('a', '<i4'), ('b', '|O')]", "(1,)"), "pickle"), "Python objects"},
      {npy(dictionary("'<c8'", "()"), "12345678"), "records with the fields 're', 'im'"},
      {npy(dictionary("'<U1'", "()"), "1234"), "strings ('<U1')"},
      {npy(dictionary("'<M8[ns]'", "()"), "12345678"), "dates"},
      {npy(dictionary("'|u1'", "(1,1,1,1,1,1,1,1,1,1,1,1,1)"), "1"), "rank 13"},
      {npy("{'descr': '<f4', 'shape': ()}", "1234"), "no 'fortran_order'"},
      {npy("{'descr': '<f4", ""), "a string has no end"},
  };
  for (const auto& refusal : cases) {
    EXPECT_THAT([&] { read(refusal.first); },
                ThrowsMessage<Error>(AllOf(StartsWith(folder.path("in.npy: error: ")), HasSubstr(refusal.second))));
  }
  EXPECT_THAT([&] { read_npy(folder.path("absent.npy")); }, ThrowsMessage<Error>(HasSubstr("No such file")));
  EXPECT_THAT([&] { read_npy(folder.path("")); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
}

TEST_F(Io, RefusesEveryTruncation) {
  const std::string whole = npy(dictionary("'<f4'", "(2,)"), bytes_of({1.0f, 2.0f}));
  for (std::size_t length = 0; length < whole.size(); ++length) EXPECT_THROW(read(whole.substr(0, length)), Error);
}

TEST_F(Io, WritesWhatNumPyWrites) {
  const std::string shapes[] = {"()", "(1,)", "(1, 1)", "(0, 3)"};
  for (const std::string& shape : shapes) {
    std::string header = dictionary("'<f4'", shape);
    header.resize(117, ' ');
    const std::string file = npy(header + '\n', shape == "(0, 3)" ? "" : bytes_of({2.5f}));
    const Datum datum = read(file);
    EXPECT_EQ(written("out.npy", array(ScalarType::F32, datum.rank), {datum}), file);
  }
}

TEST_F(Io, WidensHalves) {
  EXPECT_THAT(values_of(vector_of<std::uint16_t>("<f2", {0x3c00, 0xc100, 0x0001, 0x7bff, 0xfc00, 0x7e00})),
              ElementsAre(1, -2.5, 0x1p-24, 65504, -INFINITY, ::testing::IsNan()));
}

TEST_F(Io, FieldsFillRecordsByNameAndTuplesByPosition) {
  const std::string file =
      npy(dictionary("[('A', '>i2'), ('', '|V1'), ('s', '|S2'), ('b', '|u1')]", "(2,)"), "\0\1_hi\2\1\0_ho\3"s);
  EXPECT_EQ(outcome("s.npy", file, records({"b", "a"})), "2: 2.0 3.0; 2: 1.0 256.0");
  EXPECT_THAT(outcome("s.npy", file, records({"c"})), HasSubstr("no field 'c' among 'A', 's', 'b'"));
  EXPECT_THAT(outcome("s.npy", file, records({"s"})), HasSubstr("field 's': error: it holds strings"));
  EXPECT_EQ(outcome("q.npy", npy(dictionary(R"([('a\'"', '|u1'), ('b', '|u1')])", "(1,)"), "\1\2"), records({"b"})),
            "1: 2.0");
  const std::string complex = npy(dictionary("'<c8'", "(2,)"), bytes_of({1.f, 2.f, 3.f, 4.f}));
  EXPECT_EQ(outcome("c.npy", complex, records({"re", "im"})), "2: 1.0 3.0; 2: 2.0 4.0");
  EXPECT_EQ(outcome("c.npy", complex, ValueType::tuple({f64(), f64()})), "2: 1.0 3.0; 2: 2.0 4.0");
  EXPECT_EQ(
      outcome("v.npy", npy(dictionary("[('v', '|u1', (2,))]", "(2,)"), "\1\2\3\4"), ValueType::record({"v"}, {f64(2)})),
      "2x2: 1.0 2.0 3.0 4.0");
}

TEST_F(Io, MapsALargePlainFileAndNeverWritesIt) {
  const std::int64_t count = kLeastMappedBytes;
  const ValueType type = array(ScalarType::U8);
  Datum datum = read(format_npy_header(type, {&count, 1}) + std::string(count, '\7'));
  const auto is_mapped = [&] {
    std::ifstream maps("/proc/self/maps");
    return std::string(std::istreambuf_iterator<char>(maps), {}).find(folder.path("in.npy")) != std::string::npos;
  };
  EXPECT_TRUE(is_mapped());
  EXPECT_FALSE(datum.storage.is_writable());
  written("in.npy", type, {datum});
  EXPECT_EQ(element_at(datum, count - 1).bits, 7);
  datum.storage = {};
  EXPECT_FALSE(is_mapped());
}

TEST_F(Io, ArchivesGiveArraysByNameOrByPosition) {
  const std::string head = npy(dictionary("'|u1'", "(2,)"), "");
  const std::string file = archive({{"b.npy", head, "\1\2"}, {"a.npy", head, "\3\4"}});
  EXPECT_EQ(outcome("z.npz:a", file, f64()), "2: 3.0 4.0");
  EXPECT_EQ(outcome("z.npz", file, records({"a", "b"})), "2: 3.0 4.0; 2: 1.0 2.0");
  EXPECT_EQ(outcome("z.npz", file, ValueType::tuple({f64(), f64()})), "2: 1.0 2.0; 2: 3.0 4.0");
  EXPECT_EQ(outcome("z.npz", file, f64()), "z.npz: error: it holds the arrays 'b', 'a'; choose one, as in z.npz:b");
  EXPECT_THAT(outcome("z.npz", archive({{"z.npy", head, "\1\2"}}), records({"x", "y"})),
              HasSubstr("no array 'x' among 'z'"));
  EXPECT_THAT(outcome("z.npz:c", file, f64()), HasSubstr("there is no array 'c' among 'b', 'a'"));
  EXPECT_THAT(outcome("z.npz:a", file, f64(2)), StartsWith("z.npz:a: error: the array has the shape (2)"));
}

TEST_F(Io, RefusesDamagedArchives) {
  const std::string file = archive({{"a.npy", npy(dictionary("'|u1'", "(3,)"), ""), "xyz"}});
  for (std::size_t length = 1; length < file.size(); length += 7) {
    EXPECT_THAT(outcome("z.npz", file.substr(0, length), f64()), StartsWith("z.npz: error: ")) << length;
  }
  EXPECT_THAT(outcome("z.npz", std::string(file).replace(file.find("xyz"), 1, "X"), f64()), HasSubstr("CRC"));

  // In the central directory, the method is at 10 and the unpacked size at 24.
  const std::size_t entry = file.find("PK\1\2");
  std::string claim = std::string(file).replace(entry + 24, 4, "\0\0\0\x70"s);
  EXPECT_THAT(outcome("z.npz", claim, f64()), HasSubstr("the archive claims 1879048192 bytes"));
  claim[entry + 10] = 8;
  EXPECT_THAT(outcome("z.npz", claim, f64()), HasSubstr("the archive claims 1879048192 bytes"));
  options.max_bytes = 1000;
  EXPECT_THAT(outcome("z.npz", claim, f64()), HasSubstr("the limit is 1000"));
}

TEST_F(Io, ConvertsWhenNoValueChanges) {
  EXPECT_THAT(values_of(convert_exactly(vector_of("<f8", {-128.0, 127.0}), ScalarType::I8, "")),
              ElementsAre(-128, 127));
  EXPECT_THAT(values_of(convert_exactly(vector_of("<i4", {0, 1}), ScalarType::Bool, "")), ElementsAre(0, 1));
  EXPECT_THAT(values_of(convert_exactly(vector_of<double>("<f8", {0.5, -INFINITY, NAN}), ScalarType::F32, "")),
              ElementsAre(0.5, -INFINITY, ::testing::IsNan()));
  EXPECT_EQ(convert_exactly({.scalar = Scalar::of_int(ScalarType::I8, -4)}, ScalarType::F32, "").scalar,
            Scalar::of_float(ScalarType::F32, -4));
}

TEST_F(Io, RefusesToChangeAValue) {
  EXPECT_THAT(
      [&] {
        convert_exactly(vector_of("<f8", {1.0, 0.1}), ScalarType::F32, "x.npy");
      },
      ThrowsMessage<Error>("x.npy: error: the data is f64, but f32 is needed, and converting would change 0.1 "
                           "(element 1)"));
  EXPECT_THROW(convert_exactly(vector_of("<i4", {-1}), ScalarType::U64, ""), Error);
  EXPECT_THROW(convert_exactly(vector_of("<i4", {2}), ScalarType::Bool, ""), Error);
  EXPECT_THROW(convert_exactly(vector_of("<i8", {(std::int64_t{1} << 53) + 1}), ScalarType::F64, ""), Error);
  EXPECT_THROW(convert_exactly(vector_of("<f8", {0x1p63}), ScalarType::I64, ""), Error);
  EXPECT_THROW(convert_exactly(vector_of("<f8", {1e300}), ScalarType::F32, ""), Error);
  EXPECT_THROW(convert_exactly(vector_of("<f4", {NAN}), ScalarType::I32, ""), Error);
}

TEST_F(Io, AnUnfinishedOutputLeavesTheOldFile) {
  const std::string path = folder.write("out", "old");
  OutputFile(path).write("new", 3);
  EXPECT_EQ(folder.read("out"), "old");
  EXPECT_EQ(folder.file_count(), 1);
}

TEST_F(Io, ASignalHandlerCanRemoveUnfinishedOutputs) {
  OutputFile file(folder.path("out"));
  file.name_temporary();
  EXPECT_EQ(folder.file_count(), 1);
  remove_unfinished_outputs();
  EXPECT_EQ(folder.file_count(), 0);
}

TEST_F(Io, OutputKeepsLinksAndPermissions) {
  const auto private_file = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
  std::filesystem::permissions(folder.write("target", "old"), private_file);
  std::filesystem::create_symlink("target", folder.path("link"));
  OutputFile file(folder.path("link"));
  file.write("new", 3);
  file.commit();
  EXPECT_EQ(folder.read("target"), "new");
  EXPECT_TRUE(std::filesystem::is_symlink(folder.path("link")));
  EXPECT_EQ(std::filesystem::status(folder.path("target")).permissions(), private_file);
}

TEST_F(Io, AnOutputThatCannotBeMadeIsAnError) {
  EXPECT_THAT([&] { OutputFile(folder.path("absent/out")).commit(); },
              ThrowsMessage<Error>(HasSubstr("absent/out: error: cannot write: No such file")));
}

}  // namespace
}  // namespace weft::io
