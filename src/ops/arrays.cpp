// Making arrays, and mapping over them.

#include "ops/arrays.hpp"

#include <algorithm>

#include "ops/size_limit.hpp"
#include "ops/staging.hpp"

namespace weft::ops {
namespace {

Values scalars(const Ids& ids) {
  Values values;
  for (const Id id : ids) values.push_back(Value::of(id));
  return values;
}

Value map_rows(Builder& builder, std::string_view name, const Nary& function, const Values& arrays, bool with_index) {
  if (arrays.empty()) fail(builder, "{} needs at least one array", name);
  Id n = length_of(builder, name, arrays.front());
  for (const Value& array : arrays) n = builder.same_size(n, length_of(builder, name, array));
  return tabulate(builder, name, {n}, [&](const Ids& at) {
    Values arguments = with_index ? scalars(at) : Values{};
    for (const Value& array : arrays) arguments.push_back(element_at(builder, array, at));
    return call_back(builder, function, arguments);
  });
}

}  // namespace

Id size(Builder& builder, const Value& array, int axis) {
  if (axis < 0 || axis >= array.rank) {
    fail(builder, "{} has rank {}, so it has no axis {}", type_name(builder, array), array.rank, axis);
  }
  return builder.size(leaves(array).front(), axis);
}

Value len(Builder& builder, const Value& array) { return Value::of(length_of(builder, "len", array)); }

Value shape(Builder& builder, const Value& array) {
  const Id n = length_of(builder, "shape", array);
  return array.rank == 1 ? Value::of(n) : Value::tuple(scalars(extents(builder, array)));
}

Value array_of(Builder& builder, const Values& elements) {
  if (elements.empty()) fail(builder, "an empty list has no element to tell its type by");
  const Value& first = elements.front();
  require_element(builder, "this list", first);
  const ValueType type = type_of(builder, first);
  std::vector<Ids> fields(leaves(first).size());
  for (const Value& element : elements) {
    const Ids ids = leaves(conform(builder, "each element of this list, like the first,", element, type));
    same_sizes(builder, extents(builder, first), builder.shape(ids.front()));
    for (std::size_t k = 0; k < ids.size(); ++k) fields[k].push_back(ids[k]);
  }
  Ids arrays;
  for (const Ids& field : fields) arrays.push_back(builder.literal(field));
  return like(builder, first, arrays);
}

Value empty_array(Builder& builder, const ValueType& type) {
  Ids zeros;
  for (const ir::Type leaf : leaf_types(type)) zeros.push_back(builder.constant({leaf.element, 0}));
  return repeated(builder, "[]", Ids(type.rank, builder.i64(0)), assemble(with_rank(type, 0), zeros));
}

Value iota(Builder& builder, const Value& n) {
  const Id size = array_size(builder, integer_of(builder, "the size given to iota", n));
  return tabulate(builder, "iota", {size}, [](const Ids& at) { return Value::of(at[0]); });
}

Value replicate(Builder& builder, const Value& count, const Value& element) {
  return repeated(builder, "replicate", array_shape(builder, "the size given to replicate", count), element);
}

Value generate(Builder& builder, const Value& shape, const Nary& function) {
  return tabulate(builder, "generate", array_shape(builder, "the shape given to generate", shape),
                  [&](const Ids& at) { return call_back(builder, function, scalars(at)); });
}

Value map(Builder& builder, const Nary& function, const Values& arrays) {
  return map_rows(builder, "map", function, arrays, false);
}

Value mapi(Builder& builder, const Nary& function, const Values& arrays) {
  return map_rows(builder, "mapi", function, arrays, true);
}

Value zip(Builder& builder, const Values& arrays) {
  if (arrays.empty()) fail(builder, "zip needs at least one array");
  for (const Value& array : arrays) {
    if (!array.is_array() || array.rank != arrays.front().rank) {
      fail(builder, "zip needs arrays of one rank, but got {}", type_names(builder, arrays));
    }
    same_sizes(builder, extents(builder, arrays.front()), extents(builder, array));
  }
  Value zipped = Value::tuple(arrays);
  zipped.rank = arrays.front().rank;
  return zipped;
}

Value unzip(Builder& builder, const Value& array) {
  if (!array.is_array() || array.is_leaf()) {
    fail(builder, "unzip needs an array of tuples or records, but got {}", type_name(builder, array));
  }
  Value unzipped = array;
  unzipped.rank = 0;
  return unzipped;
}

Value along(Builder& builder, int axis, const Unary& function, const Value& array) {
  if (axis < 0 && axis >= -array.rank) axis += array.rank;
  const Id length = size(builder, array, axis);
  Ids others = extents(builder, array);
  others.erase(others.begin() + axis);

  const Value results = tabulate(builder, "along", others, [&](const Ids& outer) {
    return call_back(builder, function, tabulate(builder, "along", {length}, [&](const Ids& inner) {
                       Ids at = outer;
                       at.insert(at.begin() + axis, inner[0]);
                       return element_at(builder, array, at);
                     }));
  });
  const auto outer_rank = std::ssize(others);
  if (results.rank == outer_rank || axis == outer_rank) return results;

  // The axes that `function` made are last; they belong where `axis` was.
  Ids sizes = extents(builder, results);
  std::rotate(sizes.begin() + axis, sizes.begin() + outer_rank, sizes.end());
  return tabulate(builder, "along", sizes, [&](Ids at) {
    std::rotate(at.begin() + axis, at.begin() + axis + (results.rank - outer_rank), at.end());
    return element_at(builder, results, at);
  });
}

}  // namespace weft::ops
