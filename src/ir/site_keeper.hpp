#pragma once

#include "ir/builder.hpp"

namespace weft::ir {

/// Puts the builder's site back when it ends.
class SiteKeeper {
 public:
  explicit SiteKeeper(Builder& builder) : builder_(builder), site_(builder.site()) {}
  SiteKeeper(const SiteKeeper&) = delete;
  SiteKeeper& operator=(const SiteKeeper&) = delete;
  ~SiteKeeper() { builder_.set_site(std::move(site_)); }

 private:
  Builder& builder_;
  SitePtr site_;
};

}  // namespace weft::ir
