"""Prints China's holidays around a year. It runs apart, as the library takes 10 MiB for good."""

import json
import sys

if __name__ == "__main__":
    import holidays

    year = int(sys.stdin.read())
    known = holidays.country_holidays("CN", years=range(year - 1, year + 2), language="zh_CN")
    named = {day.isoformat(): known.get_list(day) for day in sorted(known)}
    json.dump([named, [day.isoformat() for day in known.weekend_workdays]], sys.stdout)
