"""The faults that `ci/plant-faults` lists still fit the source."""

import runpy
import shutil

from support import SOURCE, CommandTest


class PlantedFaults(CommandTest):
    def test_none_is_stale(self):
        plant_listed = runpy.run_path(str(SOURCE / "ci/plant-faults"))["plant_listed"]
        for folder in "optimizer", "oracle", "spirv":
            shutil.copytree(SOURCE / folder, self.folder / folder)
        for listing in "ci/faults.txt", "ci/prover-faults.txt":
            faults = plant_listed(self.folder, listing)
            self.assertGreater(len(faults), 0)
            self.assertEqual([name for name, flags in faults.items() if flags is None], [])
