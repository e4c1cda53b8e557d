"""The register's pages. The simulated mine has the same ones under /demo, but takes no files."""

from fastapi import APIRouter

from minerisk.web.routes.records import demo, learning, site_map, sites, surveys, worklist
from minerisk.web.routes.records.mine import DEMO

router = APIRouter()
for _prefix in ("", DEMO):
    for _pages in (worklist, sites, site_map, learning):
        router.include_router(_pages.router, prefix=_prefix)
router.include_router(surveys.router)
router.include_router(demo.router)
