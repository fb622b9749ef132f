// The operations as they are, for weft/_tracing. What is particular to Python is written there.

#include "staging.hpp"

#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "ops/hints.hpp"
#include "ops/ops.hpp"
#include "ops/staging.hpp"

namespace weft::python {
namespace {

namespace nb = nanobind;
using ir::Builder;
using ops::Value;
using ops::Values;
using ops::ValueType;

// Python holds these by value, so that a module's sites never need the GIL.
struct Source {
  std::shared_ptr<const SourceFile> file;
};
struct Place {
  SitePtr site;
};

/// A finished region that is not yet part of an if.
struct Branch {
  ir::RegionId region;
  ValueType type;
};

template <auto last>
auto named(std::string_view name) {
  for (int code = 0; code <= static_cast<int>(last); ++code) {
    if (const auto each = static_cast<decltype(last)>(code); name_of(each) == name) return each;
  }
  internal_fault(fmt::format("no type or operation is called '{}'", name));
}

Values scalars(const ir::Ids& ids) {
  return mapped(ids, [](ir::Id id) { return Value::of(id); });
}

template <class Tree>
nb::class_<Tree> bind_tree(nb::module_& module, const char* name) {
  return nb::class_<Tree>(module, name)
      .def_static("of_parts",
                  [](bool is_record, int rank, std::vector<std::string> names, std::vector<Tree> parts) {
                    const ops::Form form = is_record ? ops::Form::Record : ops::Form::Tuple;
                    return Tree{form, rank, {}, std::move(parts), std::move(names)};
                  })
      .def_prop_ro("parts", [](const Tree& tree) { return tree.parts; });
}

void bind_trees(nb::module_& module) {
  bind_tree<Value>(module, "Tree");
  bind_tree<ValueType>(module, "TreeType")
      .def_static("of_leaf", [](std::string_view element,
                                int rank) { return ValueType::of(named<ScalarType::F64>(element), rank); })
      .def_prop_ro("element", [](const ValueType& type) { return type.is_leaf() ? name_of(type.leaf) : ""; })
      .def_ro("rank", &ValueType::rank)
      .def_ro("names", &ValueType::names)
      .def("__str__", [](const ValueType& type) { return ops::to_string(type); });
}

void bind_sites(nb::module_& module) {
  nb::class_<Source>(module, "Source").def("__init__", [](Source* self, std::string name, std::string text) {
    new (self) Source{std::make_shared<SourceFile>(SourceFile{std::move(name), std::move(text)})};
  });
  nb::class_<Place>(module, "Site")
      .def(nb::init<>())
      .def(
          "__init__",
          [](Place* self, const Source& source, int line, int column, std::string function, const Place& caller) {
            new (self) Place{std::make_shared<Site>(Site{source.file, line, column, std::move(function), caller.site})};
          })
      .def_prop_ro("position", [](const Place& place) { return place.site ? position_of(*place.site) : ""; })
      .def("describe",
           [](const Place& place, std::string_view message) { return describe_error(place.site, message); });
}

Value constant(Builder& builder, std::string_view element, nb::handle number) {
  const ScalarType type = named<ScalarType::F64>(element);
  if (is_float(type)) return Value::of(builder.constant(Scalar::of_float(type, nb::cast<double>(number))));
  const auto bits = static_cast<std::int64_t>(PyLong_AsUnsignedLongLongMask(number.ptr()));
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return Value::of(builder.constant(Scalar::of_int(type, bits)));
}

nb::object number_of(const Builder& builder, const Value& value) {
  const auto scalar = value.is_scalar() ? builder.module().constant(builder.canonical(value.leaf)) : std::nullopt;
  if (!scalar) return nb::none();
  if (is_float(scalar->type)) return nb::float_(scalar->as_float());
  return is_signed(scalar->type) ? nb::int_(scalar->as_int()) : nb::int_(scalar->bits);
}

/// What Python builds its own indexing and broadcasting from.
void bind_primitives(nb::class_<Builder>& type) {
  type.def_prop_rw(
      "site", [](const Builder& builder) { return Place{builder.site()}; },
      [](Builder& builder, const Place& place) { builder.set_site(place.site); });
  type.def("constant", constant).def("number_of", number_of);
  type.def("type_of", ops::type_of).def("parameter", ops::parameter).def("conform", ops::conform);
  type.def("in_scope", [](const Builder& builder, const Value& value) {
    return std::ranges::all_of(ops::leaves(value), [&](ir::Id id) { return builder.in_scope(id); });
  });
  type.def("outermost", [](Builder& builder, const ops::Thunk& make) {
    Value made;
    builder.build_in(builder.module().functions.front().body, [&] { made = make(); });
    return made;
  });
  type.def("apply", [](Builder& builder, std::string_view op, const Values& operands) {
    return ops::apply(builder, named<ScalarOp::Lgamma>(op), operands);
  });
  type.def("cast", [](Builder& builder, std::string_view element, const Value& value) {
    return ops::cast(builder, named<ScalarType::F64>(element), value);
  });
  type.def("check", [](Builder& builder, const Value& holds, const Value& value, std::string why, const Values& shown) {
    return Value::of(builder.check(holds.leaf, value.leaf, std::move(why), ops::leaves(shown)));
  });
  type.def("require", [](Builder& builder, const Value& holds, std::string why, const Values& shown) {
    builder.require(holds.leaf, std::move(why), ops::leaves(shown));
  });
  type.def("sizes", [](Builder& builder, const Value& array) { return scalars(ops::extents(builder, array)); });
  type.def("same_size", [](Builder& builder, const Value& left, const Value& right) {
    return Value::of(builder.same_size(left.leaf, right.leaf));
  });
  type.def("tabulate", [](Builder& builder, std::string_view name, const Values& sizes, const ops::Nary& function) {
    return ops::tabulate(builder, name, ops::leaves(sizes), [&](const ir::Ids& at) { return function(scalars(at)); });
  });
  type.def("element_at", [](Builder& builder, const Value& array, const Values& indices) {
    return ops::element_at(builder, array, ops::leaves(indices));
  });
  type.def("viewed", [](Builder& builder, const Value& array, const Values& sizes) {
    return ops::viewed(builder, array, ops::leaves(sizes));
  });
}

void bind_arrays(nb::class_<Builder>& type) {
  type.def("len", ops::len).def("shape", ops::shape).def("array_of", ops::array_of).def("iota", ops::iota);
  type.def("replicate", ops::replicate).def("generate", ops::generate).def("map", ops::map).def("mapi", ops::mapi);
  type.def("zip", ops::zip).def("unzip", ops::unzip).def("along", ops::along).def("gather", ops::gather);
  type.def("update", ops::update).def("concat", ops::concat).def("reverse", ops::reverse).def("rotate", ops::rotate);
  type.def("transpose", ops::transpose).def("flatten", ops::flatten).def("reshape", ops::reshape);
  type.def("index", [](Builder& builder, const Value& array, const Values& indices) {
    return ops::index(builder, array, mapped(indices, ops::Subscript::at));
  });
  type.def("stencil", [](Builder& builder, const std::function<Value(const ops::Nary&)>& function, int rule,
                         const ops::Seed& fill, const Value& array) {
    return ops::stencil(builder, function, {static_cast<ops::Edge::Rule>(rule), fill}, array);
  });
}

void bind_collectives(nb::class_<Builder>& type) {
  type.def("reduce", ops::reduce).def("reduce_comm", ops::reduce_comm).def("scan", ops::scan);
  type.def("exscan", ops::exscan).def("fold", ops::fold).def("traverse", ops::traverse);
  type.def("sum", ops::sum).def("product", ops::product).def("mean", ops::mean).def("any", ops::any);
  type.def("all", ops::all).def("min", ops::min).def("max", ops::max).def("argmin", ops::argmin);
  type.def("argmax", ops::argmax).def("count", ops::count).def("dot", ops::dot).def("matmul", ops::matmul);
  type.def("filter", ops::filter).def("partition", ops::partition).def("flat_map", ops::flat_map);
  type.def("scatter", ops::scatter).def("scatter_unique", ops::scatter_unique).def("histogram", ops::histogram);
  type.def("segmented_reduce", ops::segmented_reduce).def("segmented_scan", ops::segmented_scan);
  type.def("sort", ops::sort).def("argsort", ops::argsort).def("sort_by", ops::sort_by);
  type.def("sort_with", ops::sort_with).def("unique", ops::unique).def("group_by", ops::group_by);
  type.def("search_sorted", ops::search_sorted).def("uniform", ops::uniform).def("normal", ops::normal);
}

void bind_control(nb::class_<Builder>& type) {
  // The branches come one by one, so that the first can be made again when the second turns out to have a wider type.
  type.def("branch", [](Builder& builder, const ops::Thunk& body) {
    ValueType result;
    const ir::RegionId region = builder.region(Builder::Flow::Branch, {}, [&](const ir::Ids&) {
      const Value value = body();
      result = ops::type_of(builder, value);
      return ops::leaves(value);
    });
    return Branch{region, std::move(result)};
  });
  type.def("choose", [](Builder& builder, const Value& condition, const Branch& then, const Branch& otherwise) {
    if (ops::leaf_types(then.type) != ops::leaf_types(otherwise.type)) internal_fault("branches of different types");
    const ir::Id test = ops::bool_of(builder, "the condition of an if", condition);
    return ops::assemble(then.type, builder.add_form({.kind = ir::Kind::If}, {test}, {then.region, otherwise.region}));
  });
  type.def("for_loop", ops::for_loop).def("while_loop", ops::while_loop);
  type.def("declare_function", ops::declare_function).def("define_function", ops::define_function);
  type.def("call", ops::call).def("assert_that", ops::assert_that).def("trace", ops::trace).def("on", ops::on);
  type.def("expect_trips", ops::expect_trips);
}

}  // namespace

void bind_staging(nb::module_& module) {
  bind_trees(module);
  bind_sites(module);
  const nb::class_<Branch> branch(module, "Branch");
  const nb::class_<ops::Recursive> declared(module, "Declared");
  nb::class_<Builder> builder(module, "Builder");
  builder.def(nb::init<>());
  bind_primitives(builder);
  bind_arrays(builder);
  bind_collectives(builder);
  bind_control(builder);
}

}  // namespace weft::python
