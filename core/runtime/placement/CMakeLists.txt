target_sources(pp-runtime PRIVATE
  calibrate.cpp
  choice.cpp
  company.cpp
  explore.cpp
  forecast.cpp
  history.cpp
  hooks.cpp
  placement.cpp
  placer.cpp
  planner.cpp
  profile.cpp
  replays.cpp
  review.cpp
  sampling.cpp
  site.cpp)
target_sources(perfport PRIVATE api.cpp)
