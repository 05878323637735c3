"""What all the test folders share.

Only `oracles` is a package. With an `__init__.py`, the folder `statistics` would hide the standard
library's module of that name. So no two test files may have the same name.
"""

import pytest

pytest.register_assert_rewrite("oracles")
