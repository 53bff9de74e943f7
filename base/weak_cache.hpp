#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace fovea {

// Costly objects that are shared for as long as anyone holds them. Thread-safe.
class WeakCache {
 public:
  // Calls `make` only if nobody holds one under this key, which stands for one type. Those who ask
  // for the same key wait for it meanwhile, and others do not.
  template <typename T, typename Make>
  std::shared_ptr<T> get(const std::string& key, const Make& make) {
    const std::shared_ptr<Entry> entry = entry_for(key);
    const std::scoped_lock lock(entry->mutex);
    auto object = std::static_pointer_cast<const T>(entry->object.lock());
    if (!object) entry->object = object = make();
    return std::const_pointer_cast<T>(object);
  }

 private:
  struct Entry {
    std::mutex mutex;
    std::weak_ptr<const void> object;

    bool is_unused() {
      const std::scoped_lock lock(mutex);
      return object.expired();
    }
  };

  std::shared_ptr<Entry> entry_for(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [](const auto& entry) {
      return entry.second.use_count() == 1 && entry.second->is_unused();
    });
    std::shared_ptr<Entry>& entry = entries_[key];
    if (!entry) entry = std::make_shared<Entry>();
    return entry;
  }

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
};

}  // namespace fovea
