#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <weft/error.hpp>

#include "../temporary_folder.hpp"
#include "io/convert.hpp"
#include "io/npy.hpp"
#include "io/output_file.hpp"

namespace weft::io {
namespace {

using runtime::Datum;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;
using namespace std::string_literals;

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

class Io : public ::testing::Test {
 protected:
  Datum read(const std::string& bytes) const { return read_npy(folder.write("in.npy", bytes)); }

  template <class T>
  Datum vector_of(const std::string& code, std::initializer_list<T> values) const {
    return read(npy(dictionary("'" + code + "'", "(" + std::to_string(values.size()) + ",)"), bytes_of(values)));
  }

  testing::TemporaryFolder folder;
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
      {npy(dictionary("'<c8'", "()"), "12345678"), "complex numbers ('<c8')"},
      {npy(dictionary("'<f2'", "()"), "12"), "neither 32 nor 64 bits"},
      {npy(dictionary("[('a', '<i4')]", "()"), "1234"), "structured"},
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
    write_npy(folder.path("out.npy"), read(file));
    EXPECT_EQ(folder.read("out.npy"), file);
  }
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
  const OutputFile file(folder.path("out"));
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
