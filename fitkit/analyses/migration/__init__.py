"""All that fitkit knows of the folders of earlier releases. Nothing else may know of them."""
