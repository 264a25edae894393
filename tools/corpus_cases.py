"""Prints the corpus's cases, with the answers corrected that are known to be wrong.

usage: corpus_cases.py CASES

PyIceberg 0.11.1, which gave those answers, read an identity partition value of false or zero as
NULL. The manifests hold the values below, the folders are named after them, and PyIceberg 0.12
returns them.
"""

import json
import sys
from pathlib import Path

TRUE_PARTITION_VALUES = {"partition_bool": "false", "partition_decimal_bigint": "0.00000000000"}


def corrected(line: str) -> str:
    case = json.loads(line)
    for table, value in TRUE_PARTITION_VALUES.items():
        if f"/{table}/" in case["sql"] and case["answer_from"] == "PyIceberg 0.11.1":
            for row in case["rows"]:
                if row[0] is None:
                    print(f"corpus: in {table}, expecting {value} and not NULL", file=sys.stderr)
                    row[0] = value
    return json.dumps(case)


if __name__ == "__main__":
    for line in Path(sys.argv[1]).read_text().splitlines():
        print(corrected(line))
