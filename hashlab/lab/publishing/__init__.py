"""The tab Explore as one HTML file, with all that it can show computed beforehand."""
